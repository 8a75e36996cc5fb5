--- Handles what the host reports without being asked. crossagent/editor/store_watcher.py is the other end.
local notice = require("crossagent.ui.notice")

local M = {}

--- Fire a User autocommand.
---@param pattern string
---@param data table
local function fire(pattern, data)
  vim.api.nvim_exec_autocmds("User", { pattern = pattern, data = data, modeline = false })
end

---@param requests crossagent.RequestStatus[]
function M.requests(requests)
  require("crossagent.status").update({ requests = requests })
end

---@param count integer The reviews that did not reach their drivers.
function M.unread(count)
  require("crossagent.status").update({ unread = count })
end

---@param findings crossagent.Finding[]
function M.findings(findings)
  require("crossagent.findings").update(findings)
  local on_this_branch = vim.tbl_filter(function(finding)
    return not finding.other_branch
  end, require("crossagent.findings").all)
  require("crossagent.status").update({ findings = #on_this_branch })
  require("crossagent.findings.details").refresh()
end

---@param agreement { agreed: boolean? }
function M.agreement(agreement)
  require("crossagent.status").update({
    change = ({ [true] = "agreed", [false] = "not agreed" })[agreement.agreed] or "",
  })
end

---@param page crossagent.Page
function M.page(page)
  require("crossagent.review").update(page)
  require("crossagent.findings.details").refresh()
end

---@param escalations { visible: crossagent.Escalation[], elsewhere: crossagent.Escalation[] }
function M.escalations(escalations)
  require("crossagent.escalations").update(escalations)
  require("crossagent.status").update({
    escalations = #escalations.visible,
    elsewhere = #escalations.elsewhere,
  })
end

---@param page crossagent.ChangesPage
function M.changes(page)
  require("crossagent.changes").update(page)
end

---@param log crossagent.Log
function M.log(log)
  require("crossagent.review.log").update(log)
end

--- Announce a review that has ended.
---@param event { review: table, mine: boolean, notice: string, is_warning: boolean }
function M.review(event)
  notice.show(event.notice, event.is_warning and vim.log.levels.WARN or nil)
  if event.mine then
    require("crossagent.host").mark_read(event.review.worktree, event.review.id)
  end
  if event.mine and event.review.status ~= "cancelled" then
    local subject = { cwd = event.review.worktree, topic = event.review.topic }
    require("crossagent.review").offer(subject, event.review.id)
  end
  if event.mine and #event.review.findings > 0 then
    require("crossagent.findings.quickfix").select()
  end
  vim.schedule(function()
    fire("CrossagentReview", event.review)
  end)
end

--- Announce an escalation that was opened or decided.
---@param event { escalation: table, notice: string? }
function M.escalation(event)
  if event.notice then
    notice.show(event.notice, vim.log.levels.WARN)
  end
  fire("CrossagentEscalation", event.escalation)
end

---@param message string
function M.notice(message)
  notice.show(message)
end

---@param message string
function M.warning(message)
  notice.warn(message)
end

---@param message string
function M.error(message)
  notice.error(message)
end

return M
