--- The Python host. Both sides only send notifications, so the editor never waits for Python.
local notice = require("crossagent.notice")
local python = require("crossagent.python")
local worktree = require("crossagent.worktree")

local M = {}

---@class crossagent.Fault
---@field message string
---@field peers? crossagent.Peer[] Several peers could be meant.
---@field agents? string[] There is no peer, and these could be started.
---@field names? string[] These could be asked with no pane.

---@class crossagent.Call
---@field done? fun(result: any)
---@field failed fun(fault: crossagent.Fault)

---@class crossagent.Shown What a window of the plugin's is to show.
---@field cwd string
---@field topic? string
---@field round? string

local STEADY_MS = 10000 -- a host that has lived this long was not failing at its start
local MAX_CRASHES = 3

local channel ---@type integer?
local building, built, given_up = false, false, false
local crashes, last_id = 0, 0
local calls = {} ---@type table<integer, crossagent.Call>
local unsent = {} ---@type any[][] Calls that a host has yet to start for.
local ready = false
local aim = {} ---@type table `Aim` in crossagent/editor/watch.py
local told ---@type table? The aim that the host has.

---@param message string
local function fail_calls(message)
  local failed = calls
  calls, unsent = {}, {}
  for _, call in pairs(failed) do
    call.failed({ message = message })
  end
end

---@param message string
local function give_up(message)
  given_up = true
  fail_calls(message)
  notice.error(message)
end

--- The channel closes a moment before `on_exit` hears of it, and `on_exit` deals with what was lost.
local function send(...)
  pcall(vim.rpcnotify, channel, ...)
end

local start

local function build()
  building, built = true, true
  python.build(function(fault)
    building = false
    if fault then
      give_up(fault)
    else
      start()
    end
  end)
end

---@param lived_ms number
---@param last_words string
local function on_exit(lived_ms, last_words)
  local was_ready = ready
  channel, ready = nil, false
  if vim.v.exiting ~= vim.NIL then
    return
  end
  local path, buildable = python.find()
  local missing = last_words:match("No module named [%w_.']+")
  if missing and not was_ready then
    if buildable and not built then -- a build was cut short, or an update needs another package
      return build()
    end
    return give_up(("%s in %s. Install crossagent-pair there, or set `python`."):format(missing, path))
  end
  crashes = lived_ms > STEADY_MS and 1 or crashes + 1
  if crashes >= MAX_CRASHES then
    return give_up(("The host keeps stopping (%s). Run :checkhealth crossagent."):format(last_words))
  end
  if was_ready then -- a call may have taken effect, so it is not sent again
    fail_calls("The host stopped before it answered. See :PairLog, then try again.")
  end
  start()
end

function start()
  local path, buildable = python.find()
  if vim.fn.executable(path) == 0 then
    if buildable and not built then
      return build()
    end
    return give_up(("No Python at %s. Set the `python` option to one that has crossagent-pair."):format(path))
  end
  local began, stderr = vim.uv.now(), ""
  -- Without -I, a msgpack.py in the current folder would be imported.
  local command =
    { path, "-I", "-m", "crossagent.editor", python.root .. "/rplugin/python3/crossagent_rplugin.py" }
  local started, job = pcall(vim.fn.jobstart, command, {
    rpc = true,
    cwd = "/", -- it outlives any :cd, and should keep no folder in use
    on_stderr = function(_, lines)
      stderr = (stderr .. table.concat(lines, "\n")):sub(-1000)
    end,
    on_exit = function(_, status)
      on_exit(vim.uv.now() - began, vim.trim(stderr):match("[^\n]+$") or ("exit status " .. status))
    end,
  })
  if not started or job <= 0 then
    return give_up(("Cannot run %s. Set the `python` option to a Python 3.11 or newer."):format(path))
  end
  channel, told = job, nil
  M.follow()
end

---@return boolean
local function running()
  return channel ~= nil or building
end

---@return boolean
function M.ready()
  return ready
end

--- Start the host for the store's sake. After a failure, only the user's next command tries again.
function M.wake()
  if not running() and not given_up then
    start()
  end
end

--- Tell a running host what to keep up to date.
---@param change? { log: crossagent.Shown|false?, review: crossagent.Shown|false?, status: boolean? }
function M.follow(change)
  for name, value in pairs(change or {}) do
    aim[name] = value or nil
  end
  aim.folders = worktree.in_sight()
  if channel and not vim.deep_equal(aim, told) then
    told = vim.deepcopy(aim)
    send("crossagent_follow", aim)
  end
end

-- What was agreed may no longer be what is there, and the branch may be another.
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

---@param fault crossagent.Fault
function M.report(fault)
  notice.error(fault.message)
end

--- Run an action of crossagent/editor/actions.py.
---@param action string
---@param arguments table `cwd` is the current buffer's worktree unless it is given.
---@param done? fun(result: any)
---@param failed? fun(fault: crossagent.Fault) The default shows the message.
function M.call(action, arguments, done, failed)
  last_id = last_id + 1
  calls[last_id] = { done = done, failed = failed or M.report }
  local call =
    { "crossagent_call", last_id, action, vim.tbl_extend("keep", arguments, { cwd = worktree.of() }) }
  if ready then
    return send(unpack(call))
  end
  table.insert(unsent, call)
  if not running() then
    crashes, built, given_up = 0, false, false
    start()
  end
end

local handlers = {}

--- The host has made its first report.
function handlers.ready()
  ready = true
  for _, call in ipairs(unsent) do
    send(unpack(call))
  end
  unsent = {}
end

---@param answer { id: integer, result: any, fault: crossagent.Fault? }
function handlers.answer(answer)
  local call = calls[answer.id]
  calls[answer.id] = nil
  if call and answer.fault then
    call.failed(answer.fault)
  elseif call and call.done then
    call.done(answer.result)
  end
end

--- The host's one way in.
---@param kind string
---@param value any
function M.receive(kind, value)
  notice.guard(handlers[kind] or require("crossagent.events")[kind], value)
end

return M
