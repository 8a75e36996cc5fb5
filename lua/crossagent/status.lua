--- The status line's text.
local text = require("crossagent.text")

local M = {}

---@class crossagent.Request
---@field id string
---@field peers string
---@field reason string
---@field started_at number

local state = { requests = {}, findings = 0, escalations = 0, change = "" }
local checked_in ---@type string? The last folder in which the status was asked for.
local clock = assert(vim.uv.new_timer())

local function redraw()
  vim.cmd.redrawstatus({ bang = true })
end

---@param change { requests: crossagent.Request[]?, findings: integer?, escalations: integer?, change: string? }
function M.update(change)
  state = vim.tbl_extend("force", state, change)
  clock:stop()
  if #state.requests > 0 then
    clock:start(1000, 1000, vim.schedule_wrap(redraw))
  end
  redraw()
end

---@return crossagent.Request[]
function M.requests()
  return state.requests
end

--- The change is checked only for those who show the status, and only where there has been pairing.
local function want_check()
  local host, worktree = require("crossagent.host"), require("crossagent.worktree")
  host.follow({ status = true })
  if vim.uv.fs_stat(worktree.store(worktree.of()) .. "/store.sqlite3") then
    host.wake()
  end
end

---@return string
function M.text()
  if checked_in ~= vim.fn.getcwd(-1, -1) then
    checked_in = vim.fn.getcwd(-1, -1)
    vim.schedule(want_check)
  end
  local parts = {}
  if state.escalations > 0 then
    table.insert(parts, text.count(state.escalations, "escalation"))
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
