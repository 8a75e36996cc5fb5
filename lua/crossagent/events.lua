--- What the host reports without being asked. See crossagent/editor/watch.py.
local notice = require("crossagent.notice")

local M = {}

---@param pattern string
---@param data table
local function fire(pattern, data)
  vim.api.nvim_exec_autocmds("User", { pattern = pattern, data = data, modeline = false })
end

---@param requests crossagent.Request[]
function M.requests(requests)
  require("crossagent.status").update({ requests = requests })
end

---@param findings crossagent.Finding[]
function M.changed_findings(findings)
  require("crossagent.findings").keep(findings)
end

---@param keys string[]
function M.findings(keys)
  require("crossagent.findings").update(keys)
  require("crossagent.status").update({ findings = #keys })
  require("crossagent.show").refresh()
end

---@param standing { agreed: boolean? }
function M.standing(standing)
  require("crossagent.status").update({
    change = ({ [true] = "agreed", [false] = "not agreed" })[standing.agreed] or "",
  })
end

---@param page crossagent.Page
function M.page(page)
  require("crossagent.review").update(page)
  require("crossagent.show").refresh()
end

---@param escalations crossagent.Escalation[]
function M.escalations(escalations)
  require("crossagent.escalations").update(escalations)
  require("crossagent.status").update({ escalations = #escalations })
end

---@param log crossagent.Log
function M.log(log)
  require("crossagent.log").update(log)
end

---@param event { review: table, mine: boolean, notice: string, grave: boolean }
function M.review(event)
  notice.tell(event.notice, event.grave and vim.log.levels.WARN or nil)
  if event.mine and event.review.status ~= "cancelled" then
    local about = { cwd = event.review.worktree, topic = event.review.topic }
    require("crossagent.review").offer(about, event.review.id)
  end
  if event.mine and #event.review.findings > 0 then
    require("crossagent.quickfix").select()
  end
  vim.schedule(function()
    fire("CrossagentReview", event.review)
  end)
end

---@param event { escalation: table, notice: string? }
function M.escalation(event)
  if event.notice then
    notice.tell(event.notice, vim.log.levels.WARN)
  end
  fire("CrossagentEscalation", event.escalation)
end

---@param message string
function M.notice(message)
  notice.tell(message)
end

---@param message string
function M.warning(message)
  notice.warn(message)
end

---@param message string
function M.fault(message)
  notice.error(message)
end

return M
