--- Starts the Python host and talks to it. Both sides only send notifications, so Neovim never waits.
local notice = require("crossagent.ui.notice")
local python = require("crossagent.host.python")
local worktree = require("crossagent.worktree")

local M = {}

---@class crossagent.Failure
---@field message string
---@field peers? crossagent.Peer[] The peers that could be meant, if there are several.
---@field agents? string[] The agents that could be started, if there is no peer.
---@field names? string[] The peers that could be asked with no pane.

---@class crossagent.PendingCall
---@field done? fun(result: any)
---@field failed fun(failure: crossagent.Failure)

---@class crossagent.WindowSubject The worktree, topic and round that the review window or the log shows.
---@field cwd string
---@field topic? string
---@field round? string
---@field all_branches? boolean

local STABLE_MS = 10000 -- A host that has lived this long was not failing at its start.
local MAX_CRASHES = 3

local channel ---@type integer?
local is_building = false
local has_built = false
local has_given_up = false
local crashes = 0
local last_id = 0
local calls = {} ---@type table<integer, crossagent.PendingCall>
local unsent = {} ---@type any[][] The calls that wait for the host to start.
local ready = false
local subscription = {} ---@type table A `Subscription` of crossagent/editor/store_watcher.py.
local sent_subscription ---@type table? The subscription that the host has.

--- Fail every call that has no answer yet.
---@param message string
local function fail_calls(message)
  local failed = calls
  calls = {}
  unsent = {}
  for _, call in pairs(failed) do
    call.failed({ message = message })
  end
end

--- Stop restarting the host, and say why.
---@param message string
local function give_up(message)
  has_given_up = true
  fail_calls(message)
  notice.error(message)
end

--- Notify the host. An error is ignored: the channel closes just before `on_exit`, which handles the loss.
local function send(...)
  pcall(vim.rpcnotify, channel, ...)
end

--- Tell the host which files have unsaved changes.
local function report_unsaved()
  if channel then
    send("crossagent_unsaved", require("crossagent.requests").unsaved_files())
  end
end

local start

--- Build the Python environment, and then start the host.
local function build()
  is_building = true
  has_built = true
  python.build(function(failure)
    is_building = false
    if failure then
      give_up(failure)
    else
      start()
    end
  end)
end

--- Restart a host that has stopped, or give up if it cannot run.
---@param lived_ms number
---@param last_error string
local function on_exit(lived_ms, last_error)
  local was_ready = ready
  channel = nil
  ready = false
  if vim.v.exiting ~= vim.NIL then
    return
  end
  local path, can_build = python.find()
  local missing = last_error:match("No module named [%w_.']+")
  if missing and not was_ready then
    if can_build and not has_built then -- A build was cut short, or an update needs another package.
      return build()
    end
    return give_up(("%s in %s. Install crossagent-pair there, or set `python`."):format(missing, path))
  end
  crashes = lived_ms > STABLE_MS and 1 or crashes + 1
  if crashes >= MAX_CRASHES then
    return give_up(("The host keeps stopping (%s). Run :checkhealth crossagent."):format(last_error))
  end
  if was_ready then -- A call may have taken effect, so it is not sent again.
    fail_calls("The host stopped before it answered. See :PairLog, then try again.")
  end
  start()
end

--- Start the host's process.
function start()
  local path, can_build = python.find()
  if vim.fn.executable(path) == 0 then
    if can_build and not has_built then
      return build()
    end
    return give_up(("No Python at %s. Set the `python` option to one that has crossagent-pair."):format(path))
  end
  local started_at = vim.uv.now()
  local stderr = ""
  -- Without -I, a msgpack.py in the current folder would be imported.
  local command =
    { path, "-I", "-m", "crossagent.editor", python.root .. "/rplugin/python3/crossagent_rplugin.py" }
  local started, job = pcall(vim.fn.jobstart, command, {
    rpc = true,
    cwd = "/", -- The host outlives any :cd, and should keep no folder in use.
    on_stderr = function(_, lines)
      stderr = (stderr .. table.concat(lines, "\n")):sub(-1000)
    end,
    on_exit = function(_, status)
      on_exit(vim.uv.now() - started_at, vim.trim(stderr):match("[^\n]+$") or ("exit status " .. status))
    end,
  })
  if not started or job <= 0 then
    return give_up(("Cannot run %s. Set the `python` option to a Python 3.11 or newer."):format(path))
  end
  channel = job
  sent_subscription = nil
  report_unsaved()
  M.subscribe()
end

---@return boolean
local function is_running()
  return channel ~= nil or is_building
end

--- Return whether the host has made its first report.
---@return boolean
function M.ready()
  return ready
end

--- Start the host because a store has something to show. After a failure, only a command tries again.
function M.wake()
  if not is_running() and not has_given_up then
    start()
  end
end

--- Change what the host keeps Neovim up to date about.
---@param change? { log: crossagent.WindowSubject|false?, review: crossagent.WindowSubject|false?, changes: table|false?, status: boolean? }
function M.subscribe(change)
  for name, value in pairs(change or {}) do
    subscription[name] = value or nil
  end
  subscription.folders = worktree.visible()
  if channel and not vim.deep_equal(subscription, sent_subscription) then
    sent_subscription = vim.deepcopy(subscription)
    send("crossagent_subscribe", subscription)
  end
end

-- After these events, the files or the branch may have changed.
vim.api.nvim_create_autocmd(
  { "BufWritePost", "FileChangedShellPost", "FocusGained", "ShellCmdPost", "TermLeave" },
  {
    group = "crossagent",
    callback = function()
      if channel then
        send("crossagent_recheck")
      end
    end,
  }
)

vim.api.nvim_create_autocmd({ "BufModifiedSet", "BufWritePost", "BufReadPost", "BufUnload" }, {
  group = "crossagent",
  callback = function()
    require("crossagent.ui.coalesce").run("unsaved", report_unsaved)
  end,
})

--- Record that the user has been shown the end of their own review.
---@param folder string
---@param review string
function M.mark_read(folder, review)
  send("crossagent_mark_read", folder, review)
end

--- Show a failed call's message.
---@param failure crossagent.Failure
function M.report(failure)
  notice.error(failure.message)
end

--- Run an action of crossagent/editor/actions.py.
---@param action string
---@param arguments table `cwd` is the current buffer's worktree unless it is given.
---@param done? fun(result: any)
---@param failed? fun(failure: crossagent.Failure) The default shows the message.
function M.call(action, arguments, done, failed)
  last_id = last_id + 1
  calls[last_id] = { done = done, failed = failed or M.report }
  local call =
    { "crossagent_call", last_id, action, vim.tbl_extend("keep", arguments, { cwd = worktree.of() }) }
  report_unsaved() -- An edit to a buffer that is not the current one, such as a fix, has no event.
  if ready then
    return send(unpack(call))
  end
  table.insert(unsent, call)
  if not is_running() then
    crashes = 0
    has_built = false
    has_given_up = false
    start()
  end
end

local handlers = {}

--- Send the calls that waited for the host's first report.
function handlers.ready()
  ready = true
  for _, call in ipairs(unsent) do
    send(unpack(call))
  end
  unsent = {}
end

--- Pass an answer to the callback of its call.
---@param answer { id: integer, result: any, failure: crossagent.Failure? }
function handlers.answer(answer)
  local call = calls[answer.id]
  calls[answer.id] = nil
  if call and answer.failure then
    call.failed(answer.failure)
  elseif call and call.done then
    call.done(answer.result)
  end
end

--- Handle a message from the host, which calls nothing else in Neovim.
---@param kind string
---@param value any
function M.receive(kind, value)
  notice.guard(handlers[kind] or require("crossagent.host.events")[kind], value)
end

return M
