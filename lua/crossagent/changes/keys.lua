--- Defines the keys of :PairChanges, which work in its list and in the old side of its diff.
local changes = require("crossagent.changes")
local host = require("crossagent.host")
local keys = require("crossagent.ui.keys")
local list = require("crossagent.changes.list")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@type table<string, fun(walk: crossagent.Walk)>
local actions = {}

---@param walk crossagent.Walk
---@param direction 1|-1
local function go_to_open(walk, direction)
  local cursor = api.nvim_win_get_cursor(walk.tab.list)[1]
  local number = list.find(walk.page, cursor, direction, function(hunk)
    return hunk.needs_you
  end)
  if not number then
    return notice.show("no hunk needs you")
  end
  changes.go_to(number)
end

function actions.next_open(walk)
  go_to_open(walk, 1)
end

function actions.previous_open(walk)
  go_to_open(walk, -1)
end

function actions.edit(walk)
  changes.show_cursor_hunk()
  api.nvim_set_current_win(walk.tab.live)
end

--- Return why the user has not seen what the list's cursor is on, if they have not.
---@param walk crossagent.Walk
---@param is_whole_file boolean
---@return string?
local function why_unseen(walk, is_whole_file)
  local diff = require("crossagent.changes.diff")
  local file, hunk = list.at_cursor(walk.tab.list, walk.page)
  local side = diff.side_of_cursor(walk.tab)
  if not file or (side and diff.hunk_at(file, side, vim.fn.line("."), hunk) ~= hunk and #file.hunks > 1) then
    return "the cursor is on no hunk."
  elseif hunk ~= walk.hunk or not diff.has(walk.tab, file) or walk.tab.is_loading then
    changes.show_cursor_hunk()
    return "this hunk was not on show yet. Look at it first."
  elseif is_whole_file and walk.is_rewritten then
    walk.is_rewritten = false
    walk.is_replaced = false
    return "this file has just changed. Look at it again first."
  elseif walk.is_replaced then
    walk.is_replaced = false
    return "the hunk on show has just changed. Look at it again first."
  end
end

---@param walk crossagent.Walk
---@param is_whole_file boolean
local function approve(walk, is_whole_file)
  local refusal = why_unseen(walk, is_whole_file)
  if refusal then
    return notice.error("Nothing was approved: " .. refusal)
  end
  local buf = api.nvim_win_get_buf(walk.tab.live)
  local buffer = walk.file.file
    and {
      lines = api.nvim_buf_get_lines(buf, 0, -1, true),
      encoding = vim.bo[buf].fileencoding,
      is_unsaved = vim.bo[buf].modified,
    }
  -- On a file's row, the cursor would come to stand for the next hunk.
  list.go_to(walk.tab.list, walk.page, assert(list.row_of(walk.page, walk.file, walk.hunk)))
  host.call("approve_hunk", {
    cwd = walk.visit.cwd,
    base = walk.visit.base,
    shown = walk.file.shown,
    key = not is_whole_file and walk.hunk.key or nil,
    buffer = buffer,
    has_ui = #api.nvim_list_uis() > 0,
  }, function(approval)
    table.insert(walk.approvals, approval.id)
    notice.show(approval.notice)
  end, function(failure)
    host.report(failure)
    if buffer and not buffer.is_unsaved and api.nvim_buf_is_loaded(buf) then
      vim.cmd.checktime(tostring(buf))
    end
  end)
end

function actions.approve_hunk(walk)
  approve(walk, false)
end

function actions.approve_file(walk)
  approve(walk, true)
end

function actions.take_back(walk)
  local id = table.remove(walk.approvals)
  if not id then
    return notice.show("you have approved nothing since you opened this list")
  end
  host.call(
    "take_back_approval",
    { cwd = walk.visit.cwd, id = id, has_ui = #api.nvim_list_uis() > 0 },
    notice.show
  )
end

--- Run an action on the list of the current tab page.
---@param name string
function M.run(name)
  local walk = changes.current()
  if not walk then
    notice.error("This tab page has no list of changes. :PairChanges opens one.")
  elseif not (walk.page and walk.page.files) then
    notice.show("the marks are still on their way")
  else
    notice.guard(actions[name], walk)
  end
end

---@param name string
---@return function
local function action(name)
  return function()
    M.run(name)
  end
end

--- Return a function that scrolls the diff.
---@param key string
---@return function
local function scroll(key)
  return function()
    local walk = assert(changes.current())
    api.nvim_win_call(walk.file and not walk.file.file and walk.tab.old or walk.tab.live, function()
      vim.cmd("normal! " .. vim.keycode(key))
    end)
  end
end

local function hand()
  keys.begin(vim.fn.mode() == "n" and "PairHand!" or "PairHand")()
end

---@type (crossagent.Key|{ list_only: boolean? })[]
local KEYS = {
  { "n", "next", action("next_open"), help = "the next hunk that needs you" },
  { "N", "previous", action("previous_open"), help = "the one before", no_hint = true },
  { "a", "approve", action("approve_hunk"), help = "approve the hunk on show" },
  { "F", "file", action("approve_file"), help = "approve all of its file", no_hint = true },
  {
    "c",
    "comment",
    keys.run("PairComment"),
    help = "comment on the hunk, or on the old side's lines",
    visual = true,
  },
  { "H", "hand", hand, help = "hand all that is open, or is selected, to the driver", visual = true },
  { "u", "undo", action("take_back"), help = "take back your last approval" },
  { "<CR>", "edit", action("edit"), help = "go into the file; CTRL-W p comes back" },
  { "J", "down", scroll("<C-d>"), help = "scroll the diff down", no_hint = true, list_only = true },
  { "K", "up", scroll("<C-u>"), help = "scroll it up", no_hint = true, list_only = true },
  { "p", "preview", keys.run("PairShow"), help = "all of a finding", no_hint = true, list_only = true },
  { "e", "edit", keys.run("PairComment!"), help = "edit a comment", no_hint = true, list_only = true },
  { "d", "dismiss", keys.begin("PairDismiss"), help = "dismiss a finding", no_hint = true, list_only = true },
  { "q", "close", changes.close, help = "close the list and the diff" },
}
table.insert(KEYS, {
  "g?",
  "keys",
  function()
    keys.list(KEYS)
  end,
  help = "this list",
})

--- Return the list's status line.
---@return string
function M.hints()
  return require("crossagent.review.window").as_bar(keys.hints(KEYS, vim.fn.winwidth(0)))
end

--- Map the keys in one of the tab page's read-only buffers.
---@param buf integer
---@param is_list? boolean
function M.map(buf, is_list)
  for _, key in ipairs(KEYS) do
    if is_list or not key.list_only then
      local options = { buffer = buf, nowait = true, desc = key.help }
      vim.keymap.set(key.visual and { "n", "x" } or "n", key[1], key[3], options)
    end
  end
end

return M
