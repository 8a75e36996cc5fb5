--- Finds the live lines for a comment that is made in the list of :PairChanges, or on its old side.
local changes = require("crossagent.changes")
local diff = require("crossagent.changes.diff")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

--- Return the live line that stands where a line of the old side stood, and whether that one is gone.
---@param file crossagent.ChangedFile
---@param line integer
---@return integer
---@return boolean is_removed
local function live_line(file, line)
  local shift = 0
  for _, hunk in ipairs(file.hunks) do
    if line < hunk.old[1] then
      break
    elseif line <= hunk.old[2] then
      return math.min(hunk.new[1] + line - hunk.old[1], hunk.new[2]), true
    end
    shift = hunk.new[2] - hunk.old[2]
  end
  return line + shift, false
end

--- Return the live lines for some of the old side, and the old ones if the change removes any of them.
---@param file crossagent.ChangedFile
---@param old crossagent.Span
---@return crossagent.Span live
---@return crossagent.Span? removed
local function spans_of_old_lines(file, old)
  local live = { live_line(file, old[1]), (live_line(file, old[2])) }
  for line = old[1], old[2] do
    if select(2, live_line(file, line)) then
      return live, old
    end
  end
  return live
end

--- Return the live lines of a hunk, and its old ones if it only removes those. A new file has its first.
---@param file crossagent.ChangedFile
---@param hunk crossagent.Hunk
---@return crossagent.Span live
---@return crossagent.Span? removed
local function spans_of_hunk(file, hunk)
  if hunk.new[2] < hunk.new[1] then
    return { hunk.new[2], hunk.new[2] }, hunk.old[1] <= hunk.old[2] and hunk.old or nil
  end
  return file.shown.before == "" and (hunk.open[1] or { 1, 1 }) or hunk.new
end

--- Comment on the hunk at the list's cursor, or on these lines of the old side.
---@param selected crossagent.Selection
---@param text? string
function M.add(selected, text)
  local walk = changes.current()
  changes.show_cursor_hunk()
  local file = walk and walk.page and require("crossagent.changes.list").at_cursor(walk.tab.list, walk.page)
  if not walk or not file then
    return notice.error("The cursor is on no hunk. Put it on one, or comment in the file itself.")
  end
  local live, removed = spans_of_hunk(file, walk.hunk)
  if diff.side_of_cursor(walk.tab) == "old" then
    live, removed = spans_of_old_lines(file, { selected.line, selected.end_line })
  end
  local subject = { cwd = walk.visit.cwd, label = file.new_name, changed = file.shown, removed = removed }
  if file.file then
    api.nvim_win_call(walk.tab.live, function()
      local first = math.max(1, math.min(live[1], vim.fn.line("$")))
      local last = math.max(first, math.min(live[2], vim.fn.line("$")))
      subject.selection = require("crossagent.requests.selection").lines(first, last)
      subject.label = ("%s:%s"):format(file.new_name, last > first and first .. "-" .. last or first)
    end)
  end
  subject.label = subject.label .. (removed and ", on removed lines" or "")
  require("crossagent.findings.comment").write(subject, text)
end

return M
