--- Opens the window of :PairReview, and draws a page in it.
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

M.HINTS = "%{%v:lua.require'crossagent.review'.hints()%}"

local SIDE_BY_SIDE_COLUMNS = 130
local MIN_WIDTH = 56
local MAX_WIDTH = 90
local MIN_TEXT_WIDTH = 24
local MAX_TEXT_WIDTH = 100
local LINES_LEFT_TO_CODE = 9 -- The bars and the command line take four of them.
local MOST_ROWS_TO_TRY = 300 -- A longer page is not wrapped just to see whether its findings fit.

--- Open the window beside or under the code. It takes the focus only if there are modifiers.
---@param buf integer
---@param mods string Command modifiers, such as ":vertical" or ":tab".
---@return integer win
function M.open(buf, mods)
  local win
  if mods ~= "" then
    vim.cmd(mods .. " split")
    win = api.nvim_get_current_win()
    api.nvim_win_set_buf(win, buf)
  elseif vim.o.columns >= SIDE_BY_SIDE_COLUMNS then
    local width = math.max(MIN_WIDTH, math.min(MAX_WIDTH, math.floor(vim.o.columns * 0.4)))
    win = api.nvim_open_win(buf, false, { split = "right", win = -1, width = width })
  else
    win = api.nvim_open_win(buf, false, { split = "below", win = -1, height = math.floor(vim.o.lines / 2) })
    vim.w[win].crossagent_grows = true
  end
  require("crossagent.ui.markdown").for_reading(win)
  local options = vim.wo[win][0]
  options.winfixwidth = true
  options.winfixheight = true
  options.cursorline = mods ~= ""
  options.winbar = "%{%v:lua.require'crossagent.review'.title()%}"
  options.statusline = M.HINTS
  options.winhighlight = "StatusLine:WinBarNC,StatusLineNC:WinBarNC"
  return win
end

--- Format a line for a window bar or a status line.
---@param line crossagent.Line
---@return string
function M.as_bar(line)
  return table.concat(vim.tbl_map(function(piece)
    return ("%%#%s#%s"):format(piece[2] or "Normal", (piece[1]:gsub("%%", "%%%%")))
  end, line))
end

--- Return the piece in its own colour, reversed.
---@param piece { [1]: string, [2]: string }
---@return { [1]: string, [2]: string }
function M.badge(piece)
  local colours = api.nvim_get_hl(0, { name = piece[2], link = false })
  local group = piece[2] .. "Badge"
  local badge = api.nvim_get_hl(0, { name = group })
  if not badge.reverse or badge.fg ~= colours.fg then -- The colour scheme has changed.
    api.nvim_set_hl(0, group, { fg = colours.fg, ctermfg = colours.ctermfg, reverse = true, bold = true })
  end
  return { " " .. piece[1] .. " ", group }
end

--- Return the first and last line of a finding.
---@param rows crossagent.StyledRow[]
---@param id? string
---@return integer? first
---@return integer? last
function M.lines_of(rows, id)
  local first, last
  for number, row in ipairs(id and rows or {}) do
    if row.finding == id then
      first = first or number
      last = number
    end
  end
  return first, last
end

--- Return where a line is after a redraw. A line in a finding stays in that finding.
---@param number integer
---@param before crossagent.StyledRow[]
---@param rows crossagent.StyledRow[]
---@return integer
local function new_line_number(number, before, rows)
  local id = (before[number] or {}).finding
  local first, last = M.lines_of(rows, id)
  if not first then
    return math.min(number, #rows)
  end
  local now = first + number - M.lines_of(before, id)
  return now <= last and now or first
end

--- Restore the window's view after a redraw. If the cursor's finding has gained an answer, show its end.
---@param view vim.fn.winsaveview.ret
---@param before crossagent.StyledRow[]
---@param rows crossagent.StyledRow[]
local function restore_view(view, before, rows)
  local id = (before[view.lnum] or {}).finding
  local line = new_line_number(view.lnum, before, rows)
  local top = math.min(line, new_line_number(view.topline, before, rows))
  local first, last = M.lines_of(rows, id)
  local last_source = first and before[select(2, M.lines_of(before, id))].source
  if first and rows[last].source ~= last_source then
    top = math.max(top, last - vim.fn.winheight(0) + 1)
    top = last_source and top or math.min(top, first) -- One that has just been opened is read from its start.
    line = math.max(line, top)
  end
  vim.fn.winrestview({ lnum = line, col = view.col, topline = top })
end

--- Return the most lines that a window can show of a page. Our own split may grow at the cost of the code.
---@param win integer
---@return integer
local function greatest_height(win)
  local height = vim.fn.winheight(win)
  return vim.w[win].crossagent_grows and math.max(height, vim.o.lines - LINES_LEFT_TO_CODE) or height
end

--- Lay out a page for its windows. Findings are in full if they all fit, and else only those that are opened.
---@param windows integer[]
---@param page crossagent.Page
---@param opened table<string, boolean> By id, the findings that the user has opened or closed.
---@return crossagent.Layout
local function lay_out(windows, page, opened)
  local size = { width = MAX_TEXT_WIDTH, height = vim.o.lines }
  local present_height = vim.o.lines
  for _, win in ipairs(windows) do
    size.width = math.max(MIN_TEXT_WIDTH, math.min(size.width, api.nvim_win_get_width(win) - 2))
    size.height = math.min(size.height, greatest_height(win))
    present_height = math.min(present_height, vim.fn.winheight(win))
  end
  local layout = require("crossagent.review.layout")
  local all_fit = #page.rows <= MOST_ROWS_TO_TRY
    and layout.of(page, size, function()
      return true
    end).findings_end <= present_height
  return layout.of(page, size, function(id)
    return vim.F.if_nil(opened[id], all_fit)
  end)
end

--- Draw a page in the buffer. A new review shows its top, and one under way shows its latest step.
---@param buf integer
---@param page crossagent.Page
---@param opened table<string, boolean> By id, the findings that the user has opened or closed.
---@param before? crossagent.StyledRow[] What the buffer has, if that is the same review.
---@return crossagent.Layout
function M.draw(buf, page, opened, before)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local layout = lay_out(vim.tbl_keys(views), page, opened)
  local rows = layout.rows
  scratch_buffer.draw(
    buf,
    vim.tbl_map(function(row)
      return { { " " }, unpack(row.line) }
    end, rows)
  )
  for win, view in pairs(views) do
    local is_pending = page.status == "pending"
    local has_focus = win == api.nvim_get_current_win()
    if not before and not is_pending then
      local wanted =
        math.min(layout.card_end > 0 and layout.card_end or layout.findings_end, greatest_height(win))
      api.nvim_win_set_height(win, api.nvim_win_get_height(win) + math.max(0, wanted - vim.fn.winheight(win)))
    end
    api.nvim_win_call(win, function()
      if before and (has_focus or not is_pending) then
        return restore_view(view, before, rows)
      end
      local line = is_pending and layout.latest_step or 1
      vim.fn.winrestview({ lnum = line, col = 0, topline = math.max(1, line - vim.fn.winheight(0) + 1) })
    end)
  end
  return layout
end

return M
