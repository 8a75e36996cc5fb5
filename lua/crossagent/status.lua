--- The status line's text.
local count = require("crossagent.text").count

local M = {}

---@class crossagent.Request
---@field id string
---@field peers string
---@field reason string
---@field started_at number

local state = { requests = {}, findings = 0, escalations = 0 }
local clock = assert(vim.uv.new_timer())

local function redraw()
  vim.cmd.redrawstatus({ bang = true })
end

---@param change { requests: crossagent.Request[]?, findings: integer?, escalations: integer? }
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

---@return string
function M.text()
  local parts = {}
  if state.escalations > 0 then
    table.insert(parts, count(state.escalations, "escalation"))
  end
  for _, request in ipairs(state.requests) do
    local seconds = math.max(0, os.time() - math.floor(request.started_at))
    table.insert(parts, ("%s %d:%02d %s"):format(request.peers, seconds / 60, seconds % 60, request.reason))
  end
  if state.findings > 0 then
    table.insert(parts, count(state.findings, "finding"))
  end
  -- Some status line plugins would read the % of a pane id as an item, and others would show its escape.
  return (table.concat(parts, " · "):gsub(" ?%%%d*", ""))
end

return M
