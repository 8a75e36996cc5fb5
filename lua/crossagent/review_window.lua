--- The window of :PairReview: where it opens, and how a page is drawn in it.
local scratch_buffer = require("crossagent.scratch_buffer")

local api = vim.api

local M = {}

M.HINTS = "%{%v:lua.require'crossagent.review'.hints()%}"

local SIDE_BY_SIDE = 130 -- columns
local MIN_WIDTH, MAX_WIDTH = 56, 90
local MIN_TEXT_WIDTH, MAX_TEXT_WIDTH = 24, 100

---@param buf integer
---@param mods string Such as ":vertical" or ":tab".
---@return integer win It does not have the focus.
function M.open(buf, mods)
  local win
  if mods ~= "" then
    vim.cmd(mods .. " split")
    win = api.nvim_get_current_win()
    api.nvim_win_set_buf(win, buf)
  elseif vim.o.columns >= SIDE_BY_SIDE then
    local width = math.max(MIN_WIDTH, math.min(MAX_WIDTH, math.floor(vim.o.columns * 0.4)))
    win = api.nvim_open_win(buf, false, { split = "right", win = -1, width = width })
  else
    win = api.nvim_open_win(buf, false, { split = "below", win = -1, height = math.floor(vim.o.lines / 2) })
  end
  require("crossagent.markdown").for_reading(win)
  local options = vim.wo[win][0]
  options.winfixwidth, options.winfixheight, options.cursorline = true, true, mods ~= ""
  options.winbar = "%{%v:lua.require'crossagent.review'.title()%}"
  options.statusline = M.HINTS
  options.winhighlight = "StatusLine:WinBarNC,StatusLineNC:WinBarNC"
  return win
end

--- For a window bar or a status line.
---@param line crossagent.Line
---@return string
function M.as_bar(line)
  return table.concat(vim.tbl_map(function(piece)
    return ("%%#%s#%s"):format(piece[2] or "Normal", (piece[1]:gsub("%%", "%%%%")))
  end, line))
end

--- The verdict's own colour, reversed.
---@param piece { [1]: string, [2]: string }
---@return { [1]: string, [2]: string }
function M.badge(piece)
  local own = api.nvim_get_hl(0, { name = piece[2], link = false })
  local group = piece[2] .. "Badge"
  local badge = api.nvim_get_hl(0, { name = group })
  if not badge.reverse or badge.fg ~= own.fg then -- the colour scheme has changed
    api.nvim_set_hl(0, group, { fg = own.fg, ctermfg = own.ctermfg, reverse = true, bold = true })
  end
  return { " " .. piece[1] .. " ", group }
end

---@param rows crossagent.Row[]
---@param id? string
---@return integer? first The lines of that finding.
---@return integer? last
function M.lines_of(rows, id)
  local first, last
  for number, row in ipairs(id and rows or {}) do
    if row.finding == id then
      first, last = first or number, number
    end
  end
  return first, last
end

--- Where a line is now: in the same finding, if it was in one.
---@param number integer
---@param before crossagent.Row[]
---@param rows crossagent.Row[]
---@return integer
local function moved(number, before, rows)
  local id = (before[number] or {}).finding
  local first, last = M.lines_of(rows, id)
  if not first then
    return math.min(number, #rows)
  end
  local now = first + number - M.lines_of(before, id)
  return now <= last and now or first
end

--- Keep the reader's place. If the finding that they are in has grown, by an answer, show its end.
---@param view vim.fn.winsaveview.ret
---@param before crossagent.Row[]
---@param rows crossagent.Row[]
local function keep_place(view, before, rows)
  local id = (before[view.lnum] or {}).finding
  local line = moved(view.lnum, before, rows)
  local top = math.min(line, moved(view.topline, before, rows))
  local first, last = M.lines_of(rows, id)
  if first and rows[last].source ~= before[select(2, M.lines_of(before, id))].source then
    top = math.max(top, last - vim.fn.winheight(0) + 1)
    line = math.max(line, top)
  end
  vim.fn.winrestview({ lnum = line, col = view.col, topline = top })
end

--- A page's rows, wrapped to a width.
---@param page crossagent.Page
---@param width integer
---@return crossagent.Row[] rows
---@return integer latest_step
local function wrapped(page, width)
  local rows, latest_step = {}, 1
  if page.escalation then
    for _, line in ipairs(require("crossagent.card").framed(page.escalation, width)) do
      table.insert(rows, { line = line })
    end
  end
  for number, row in ipairs(page.rows) do
    local source = row.line[#row.line] and row.line[#row.line][1]
    for _, line in ipairs(require("crossagent.text").flow(row.line, width)) do
      table.insert(rows, { line = line, finding = row.finding, source = source })
    end
    latest_step = number == page.latest_step and #rows or latest_step
  end
  return rows, latest_step
end

--- A new review begins at its top, and one at work shows its latest step.
---@param buf integer
---@param page crossagent.Page
---@param before? crossagent.Row[] What the buffer has, if that is of the same review.
---@return crossagent.Row[] rows One for each line.
function M.draw(buf, page, before)
  local views, width = {}, MAX_TEXT_WIDTH
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
    width = math.min(width, api.nvim_win_get_width(win) - 2)
  end
  local rows, latest_step = wrapped(page, math.max(width, MIN_TEXT_WIDTH))
  scratch_buffer.draw(
    buf,
    vim.tbl_map(function(row)
      return { { " " }, unpack(row.line) }
    end, rows)
  )
  for win, view in pairs(views) do
    local is_pending, is_read = page.status == "pending", win == api.nvim_get_current_win()
    api.nvim_win_call(win, function()
      if before and (is_read or not is_pending) then
        return keep_place(view, before, rows)
      end
      local line = is_pending and latest_step or 1
      vim.fn.winrestview({ lnum = line, col = 0, topline = math.max(1, line - vim.fn.winheight(0) + 1) })
    end)
  end
  return rows
end

return M
