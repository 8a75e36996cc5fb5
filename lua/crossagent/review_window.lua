--- The window of :PairReview: where it opens, and how a page is drawn in it.
local scratch_buffer = require("crossagent.scratch_buffer")

local api = vim.api

local M = {}

local SIDE_BY_SIDE = 130 -- columns
local MIN_WIDTH, MAX_WIDTH = 56, 90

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
  options.winfixwidth, options.winfixheight = true, true
  options.winbar = "%{%v:lua.require'crossagent.review'.title()%}"
  options.statusline = "%{%v:lua.require'crossagent.review'.hints()%}"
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

--- The line on which a finding begins.
---@param page crossagent.Page
---@param id? string
---@return integer?
local function start_of(page, id)
  for number, row in ipairs(id and page.rows or {}) do
    if row.finding == id then
      return number
    end
  end
end

--- Where a line of the page before is now: in the same finding, if it was in one.
---@param number integer
---@param before crossagent.Page
---@param page crossagent.Page
---@return integer
local function moved(number, before, page)
  local id = (before.rows[number] or {}).finding
  local start = start_of(page, id)
  if not start then
    return math.min(number, #page.rows)
  end
  local now = start + number - start_of(before, id)
  return (page.rows[now] or {}).finding == id and now or start
end

--- A reader keeps their place, while a new review begins at its top and one at work shows its latest step.
---@param buf integer
---@param page crossagent.Page
---@param before? crossagent.Page
function M.draw(buf, page, before)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  scratch_buffer.draw(
    buf,
    vim.tbl_map(function(row)
      return { { " " }, unpack(row.line) }
    end, page.rows)
  )
  local is_same = before
    and before.id == page.id
    and (before.status == "pending") == (page.status == "pending")
  for win, view in pairs(views) do
    local is_read = win == api.nvim_get_current_win()
    api.nvim_win_call(win, function()
      if page.status == "pending" and not (is_same and is_read) then
        vim.fn.winrestview({ lnum = page.latest_step or 1, col = 0, topline = 1, skipcol = 0 })
      elseif is_same then
        local line = moved(view.lnum, before, page)
        view.lnum, view.topline = line, math.min(line, moved(view.topline, before, page))
        vim.fn.winrestview(view)
      else
        vim.fn.winrestview({ lnum = 1, col = 0, topline = 1, skipcol = 0 })
      end
    end)
  end
end

return M
