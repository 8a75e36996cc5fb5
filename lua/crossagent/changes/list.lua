--- Draws the list of :PairChanges, and finds the files, hunks and findings on its rows.
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("crossagent.changes.list")
local drawn = {} ---@type { buf: integer?, page: crossagent.ChangesPage? }

-- Only the rows in view are highlighted, as thousands of extmarks would hold up typing.
api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buf)
    return buf == drawn.buf
  end,
  on_line = function(_, _, buf, index)
    local column = 0
    for _, piece in ipairs((drawn.page.rows[index + 1] or { line = {} }).line) do
      local span = { end_col = column + #piece[1], hl_group = piece[2], ephemeral = true }
      api.nvim_buf_set_extmark(buf, namespace, index, column, span)
      column = span.end_col
    end
  end,
})

--- Return the findings on these rows. A file's row stands for all of its findings, and a hunk's for its own.
---@param page crossagent.ChangesPage
---@param first integer
---@param last integer
---@return crossagent.Finding[]
local function findings_on(page, first, last)
  local by_key = require("crossagent.findings").by_key
  local final = page.rows[last]
  local findings = {}
  for number = first, #page.rows do
    local row = page.rows[number]
    local belongs = not final.finding and row.file == final.file and row.hunk == (final.hunk or row.hunk)
    if number > last and not belongs then
      break
    end
    local finding = row.finding and by_key[row.finding .. " " .. page.worktree]
    if finding ~= findings[#findings] then -- Its answer has a row too.
      findings[#findings + 1] = finding
    end
  end
  return findings
end

--- Return the file and the hunk of a row. A file's row has its first hunk that needs the user.
---@param page? crossagent.ChangesPage
---@param number integer
---@return crossagent.ChangedFile?
---@return crossagent.Hunk?
local function at_row(page, number)
  local row = page and page.rows[number]
  local file = page and row and row.file and page.files[row.file]
  if not row or not file then
    return nil, nil
  end
  local open = vim.iter(file.hunks):find(function(hunk)
    return hunk.needs_you
  end)
  return file, file.hunks[row.hunk] or open or file.hunks[1]
end

--- Return the file and the hunk at the list's cursor.
---@param win integer
---@param page? crossagent.ChangesPage
---@return crossagent.ChangedFile?
---@return crossagent.Hunk?
function M.at_cursor(win, page)
  return at_row(page, api.nvim_win_get_cursor(win)[1])
end

--- Return the row of the first hunk that passes a test, going round the list from the row after `start`.
---@param page crossagent.ChangesPage
---@param start integer
---@param direction 1|-1
---@param test fun(hunk: crossagent.Hunk, file: crossagent.ChangedFile): boolean
---@return integer?
function M.find(page, start, direction, test)
  for step = 1, #page.rows do
    local number = (start - 1 + step * direction) % #page.rows + 1
    local row = page.rows[number]
    local file = row.hunk and row.hunk ~= page.rows[number - 1].hunk and page.files[row.file]
    if file and test(file.hunks[row.hunk], file) then
      return number
    end
  end
end

--- Return the row of a hunk, or of the one that is now nearest to it in its file.
---@param page crossagent.ChangesPage
---@param file crossagent.ChangedFile It and `hunk` may be of an earlier page.
---@param hunk crossagent.Hunk
---@return integer?
function M.row_of(page, file, hunk)
  local now = vim.iter(page.files or {}):find(function(other)
    return other.shown.path == file.shown.path
  end)
  local function distance(other)
    return other.key == hunk.key and -1 or math.abs(other.old[1] - hunk.old[1])
  end
  local nearest = now and now.hunks[1]
  for _, other in ipairs(now and now.hunks or {}) do
    nearest = distance(other) < distance(nearest) and other or nearest
  end
  return M.find(page, 0, 1, function(other)
    return other == nearest
  end)
end

--- Return the row at which a visit begins: the first new hunk, else the first that needs the user.
---@param page crossagent.ChangesPage
---@return integer
local function first_row(page)
  for _, field in ipairs({ "is_new", "needs_you", "key" }) do
    local number = M.find(page, 0, 1, function(hunk)
      return hunk[field]
    end)
    if number then
      return number
    end
  end
  return 1
end

--- Return where the cursor's row of the earlier page is on this one.
---@param page crossagent.ChangesPage
---@param before? crossagent.ChangesPage
---@param cursor integer
---@return integer
local function row_after_redraw(page, before, cursor)
  if not before or #(before.files or {}) == 0 then
    return first_row(page)
  end
  local file, hunk = at_row(before, cursor)
  local number = file and hunk and M.row_of(page, file, hunk)
  if not number then
    return math.min(cursor, #page.rows)
  end
  local same = number + cursor - M.row_of(before, file, hunk) -- It may be on a finding under the hunk.
  local is_in_hunk = page.rows[same] and select(2, at_row(page, same)) == select(2, at_row(page, number))
  return is_in_hunk and same or number
end

--- Put the cursor on a row, and bring its findings into view, and its file's name if there is room.
---@param win integer
---@param page crossagent.ChangesPage
---@param number integer
local function reveal(win, page, number)
  local row = page.rows[number]
  local last = number
  while row.hunk and (page.rows[last + 1] or {}).hunk == row.hunk do
    last = last + 1
  end
  api.nvim_win_call(win, function()
    local top = math.max(vim.fn.line("w0"), last - vim.fn.winheight(0) + 1)
    vim.fn.winrestview({ lnum = number, col = 0, topline = math.max(1, math.min(top, number - 1)) })
  end)
end

--- Go to a row. If the cursor is there already, the view stays as the user has scrolled it.
---@param win integer
---@param page crossagent.ChangesPage
---@param number integer
function M.go_to(win, page, number)
  if api.nvim_win_get_cursor(win)[1] ~= number then
    reveal(win, page, number)
  end
end

--- Draw the window bar. It ends with the file at the cursor, whose own row may be scrolled out of view.
---@param win integer
---@param page crossagent.ChangesPage
function M.draw_title(win, page)
  local as_bar = require("crossagent.review.window").as_bar
  local file = page.files and M.at_cursor(win, page)
  local name = as_bar({ { file and file.new_name .. " " or "", "CrossagentPlace" } })
  vim.wo[win][0].winbar = as_bar(page.title) .. " %=%<" .. name
end

--- Draw a page, and return the row for the cursor.
---@param win integer
---@param page crossagent.ChangesPage
---@param before? crossagent.ChangesPage
---@return integer
function M.draw(win, page, before)
  local buf = api.nvim_win_get_buf(win)
  local number = row_after_redraw(page, before, api.nvim_win_get_cursor(win)[1])
  local lines = {}
  for index, row in ipairs(page.rows) do
    lines[index] = ""
    for _, piece in ipairs(row.line) do
      lines[index] = lines[index] .. piece[1]
    end
  end
  drawn = { buf = buf, page = page }
  scratch_buffer.write(buf, lines)
  if before and #page.rows > #before.rows then -- A new comment may be just below the window.
    reveal(win, page, number)
  end
  require("crossagent.ui.scrolling").fill(win)
  M.draw_title(win, page)
  require("crossagent.findings").list_buffers[buf] = function(first, last)
    return page.files and findings_on(page, first, last) or {}
  end
  return number
end

return M
