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
function M.findings(findings)
  require("crossagent.findings").update(findings)
  require("crossagent.status").update({ findings = #findings })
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

---@param news { review: table, mine: boolean, notice: string, grave: boolean }
function M.review(news)
  notice.tell(news.notice, news.grave and vim.log.levels.WARN or nil)
  if news.mine and #news.review.findings > 0 then
    require("crossagent.quickfix").select()
  end
  vim.schedule(function()
    fire("CrossagentReview", news.review)
  end)
end

---@param news { escalation: table, notice: string? }
function M.escalation(news)
  if news.notice then
    notice.tell(news.notice, vim.log.levels.WARN)
  end
  fire("CrossagentEscalation", news.escalation)
end

---@param message string
function M.warning(message)
  notice.tell(message, vim.log.levels.WARN)
end

---@param message string
function M.fault(message)
  notice.error(message)
end

return M
