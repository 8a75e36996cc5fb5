--- Runs :PairChanges: holds the host's list, and keeps the cursor, the diff and the list in step.
local diff = require("crossagent.changes.diff")
local host = require("crossagent.host")
local list = require("crossagent.changes.list")
local notice = require("crossagent.ui.notice")
local tab = require("crossagent.changes.tab")

local api = vim.api

local M = {}

---@alias crossagent.Span { [1]: integer, [2]: integer } The first and last line. If empty, the last is less.

---@class crossagent.Hunk
---@field key string
---@field old crossagent.Span
---@field new crossagent.Span
---@field open crossagent.Span[] The lines that are not covered, where others of the hunk are.
---@field group string The highlight group of its mark.
---@field needs_you boolean
---@field is_new boolean Whether it has come since the user last looked.

---@class crossagent.ChangedFile
---@field shown { path: string, before: string, after: string } It tells the host what the user was shown.
---@field file? string The absolute path, if there is text to edit.
---@field old_name string
---@field new_name string
---@field hunks crossagent.Hunk[]

---@class crossagent.ChangesRow
---@field line crossagent.Line
---@field file? integer An index of the page's files.
---@field hunk? integer An index of that file's hunks.
---@field finding? string

---@class crossagent.ChangesPage
---@field visit integer
---@field failure? string With it, the page has no further field.
---@field worktree string
---@field title crossagent.Line
---@field rows crossagent.ChangesRow[]
---@field files? crossagent.ChangedFile[] It is absent until the marks are known.

---@class crossagent.Walk
---@field visit { number: integer, cwd: string, base: string? }
---@field tab crossagent.ChangesTab
---@field page? crossagent.ChangesPage
---@field waiting? crossagent.ChangesPage One that came while the user was in another tab page.
---@field file? crossagent.ChangedFile The one that the diff shows.
---@field hunk? crossagent.Hunk
---@field is_replaced? boolean Whether that hunk took the place of another with no move of the user's.
---@field is_rewritten? boolean Whether its file has changed since the user went to it, and not by them.
---@field approvals string[] The ids of those that can be taken back.

local REST_MS = 30 -- While the cursor runs down the list, no file is loaded.

local walk ---@type crossagent.Walk?
local visits = 0
local timer = assert(vim.uv.new_timer())

--- Return the walk, if its tab page is the current one.
---@return crossagent.Walk?
function M.current()
  return walk and walk.tab.page == api.nvim_get_current_tabpage() and walk or nil
end

--- Show a hunk in the diff.
---@param file crossagent.ChangedFile
---@param hunk crossagent.Hunk
---@param keeps_view? boolean Whether the cursors in the diff stay where they are.
local function show(file, hunk, keeps_view)
  if hunk.is_new and hunk.key ~= (walk.hunk or {}).key then
    host.call("hunk_shown", { cwd = walk.visit.cwd, base = walk.visit.base, key = hunk.key })
  end
  walk.file = file
  walk.hunk = hunk
  list.draw_title(walk.tab.list, walk.page)
  diff.show(walk.tab, file, hunk, keeps_view)
end

--- Show the hunk at the list's cursor, unless the diff has it.
function M.show_cursor_hunk()
  if not M.current() then
    return
  end
  local file, hunk = list.at_cursor(walk.tab.list, walk.page)
  if file and hunk and (hunk ~= walk.hunk or not diff.has(walk.tab, file)) then
    walk.is_replaced = false
    walk.is_rewritten = walk.is_rewritten and file == walk.file
    show(file, hunk)
  end
end

--- Put the list's cursor on a row, and show its hunk.
---@param number integer
function M.go_to(number)
  list.go_to(walk.tab.list, walk.page, number)
  M.show_cursor_hunk()
end

--- Have the list follow the cursor into a hunk of the diff.
local function follow_diff_cursor()
  local file = walk.file
  local side = file and diff.has(walk.tab, file) and diff.side_of_cursor(walk.tab)
  local hunk = file and side and not vim.bo.modified and diff.hunk_at(file, side, vim.fn.line("."), walk.hunk)
  if file and hunk and hunk ~= walk.hunk then
    list.go_to(walk.tab.list, walk.page, assert(list.row_of(walk.page, file, hunk)))
    walk.is_replaced = false
    show(file, hunk, true)
  end
end

--- Draw a page. The cursor stays with its hunk, or goes to the one that has taken its place.
---@param page crossagent.ChangesPage
local function draw(page)
  local before = walk.page
  local was = { file = walk.file, hunk = walk.hunk }
  walk.page = page
  list.go_to(walk.tab.list, page, list.draw(walk.tab.list, page, before))
  local file, hunk = list.at_cursor(walk.tab.list, page)
  local is_editing = api.nvim_get_current_win() == walk.tab.live
  local is_same_file = file and was.file and file.shown.path == was.file.shown.path
  if not file or not hunk or (is_editing and was.file and not is_same_file) then
    -- The user's cursor is not taken out of a file, even if that has no change left.
    walk.file = nil
    walk.hunk = nil
    return diff.clear(walk.tab, is_editing)
  end
  local is_same_hunk = was.hunk and was.hunk.key == hunk.key
  walk.is_replaced = was.hunk and not is_editing and (walk.is_replaced or not is_same_hunk)
  local has_other_text = was.file and was.file.shown.after ~= file.shown.after
  walk.is_rewritten = not is_editing and (walk.is_rewritten or has_other_text)
  local is_unmoved = is_same_hunk and vim.deep_equal(was.hunk.new, hunk.new)
  show(file, hunk, is_same_file and (is_editing or is_unmoved))
end

--- Take a page from the host.
---@param page crossagent.ChangesPage
function M.update(page)
  if not walk or page.visit ~= walk.visit.number then
    return
  elseif page.failure then
    notice.error(page.failure)
    return not walk.page and M.close()
  elseif M.current() and vim.fn.getcmdwintype() == "" then
    walk.waiting = nil
    return draw(page)
  end
  walk.waiting = page
end

--- Close the tab page, and stop following the change.
function M.close()
  local closed = walk
  if closed then
    walk = nil
    timer:stop()
    host.subscribe({ changes = false })
    api.nvim_del_augroup_by_name("crossagent.changes")
    tab.close(closed.tab)
  end
end

local function watch_the_user()
  local group = api.nvim_create_augroup("crossagent.changes", {})
  api.nvim_create_autocmd("CursorMoved", {
    group = group,
    callback = function()
      if M.current() and api.nvim_get_current_win() == walk.tab.list then
        timer:start(
          REST_MS,
          0,
          vim.schedule_wrap(function()
            notice.guard(M.show_cursor_hunk)
          end)
        )
      elseif M.current() then
        follow_diff_cursor()
      end
    end,
  })
  api.nvim_create_autocmd({ "TabEnter", "CmdwinLeave" }, {
    group = group,
    callback = vim.schedule_wrap(function()
      if walk and walk.waiting then
        notice.guard(M.update, walk.waiting)
      end
    end),
  })
end

--- Open the change since `base`, which by default is where the branch left the trunk.
---@param base? string
function M.open(base)
  local cwd = require("crossagent.worktree").of()
  M.close()
  visits = visits + 1
  local visit = { number = visits, cwd = cwd, base = base }
  walk = { visit = visit, tab = tab.open(cwd, M.close), approvals = {} }
  watch_the_user()
  host.subscribe({ changes = visit })
  host.call("ping", { cwd = cwd }, nil, function(failure)
    M.update({ visit = visit.number, failure = failure.message })
  end)
end

return M
