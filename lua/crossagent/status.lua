--- Builds the text of `status()`.
local text = require("crossagent.ui.text")

local M = {}

---@class crossagent.RequestStatus
---@field id string
---@field peers string
---@field reason string
---@field started_at number

local state = { requests = {}, findings = 0, escalations = 0, elsewhere = 0, unread = 0, change = "" }
local last_folder ---@type string? The last folder in which the status was asked for.
local clock = assert(vim.uv.new_timer())

local function redraw()
  vim.cmd.redrawstatus({ bang = true })
end

--- Change some of what the status shows. A clock ticks while a request is under way.
---@param change { requests: crossagent.RequestStatus[]?, findings: integer?, escalations: integer?, elsewhere: integer?, unread: integer?, change: string? }
function M.update(change)
  state = vim.tbl_extend("force", state, change)
  clock:stop()
  if #state.requests > 0 then
    clock:start(1000, 1000, vim.schedule_wrap(redraw))
  end
  redraw()
end

--- Return the requests that are under way.
---@return crossagent.RequestStatus[]
function M.requests()
  return state.requests
end

--- Have the host check whether the change is agreed. It is started only where there has been pairing.
local function request_agreement_check()
  local host = require("crossagent.host")
  local worktree = require("crossagent.worktree")
  host.subscribe({ status = true })
  if vim.uv.fs_stat(worktree.store(worktree.of()) .. "/store.sqlite3") then
    host.wake()
  end
end

---@return string
function M.text()
  if last_folder ~= vim.fn.getcwd(-1, -1) then
    last_folder = vim.fn.getcwd(-1, -1)
    vim.schedule(request_agreement_check)
  end
  local parts = {}
  if state.escalations > 0 then
    table.insert(parts, text.count(state.escalations, "escalation"))
  end
  if state.elsewhere > 0 then
    table.insert(parts, text.count(state.elsewhere, "escalation") .. " elsewhere")
  end
  if state.unread > 0 then
    table.insert(parts, text.count(state.unread, "unread review"))
  end
  for _, request in ipairs(state.requests) do
    table.insert(parts, ("%s %s %s"):format(request.peers, text.clock(request.started_at), request.reason))
  end
  if state.findings > 0 then
    table.insert(parts, text.count(state.findings, "finding"))
  end
  if state.change ~= "" and #state.requests == 0 then
    table.insert(parts, state.change)
  end
  -- Some status line plugins would read the % of a pane id as an item, and others would show its escape.
  return (table.concat(parts, " · "):gsub(" ?%%%d*", ""))
end

return M
