--- Runs the commands that respond to a finding: :PairAsk, :PairDismiss and :PairReopen.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local M = {}

local last_dismissed ---@type string? The finding's key.

--- Put a question to the author of the finding at the cursor.
---@param question? string
function M.ask(question)
  local is_in_code = not findings.list_buffers[vim.api.nvim_get_current_buf()]
  findings.choose(findings.here(), function(finding)
    local function send(words)
      if not words or words == "" then
        return
      end
      host.call("ask", { cwd = finding.worktree, id = finding.id, question = words }, notice.show)
      if is_in_code then -- The answer shows in the popup.
        require("crossagent.findings.details").open(finding)
      end
    end
    if question then
      return send(question)
    end
    vim.ui.input({ prompt = ("Ask %s: "):format(finding.author) }, send)
  end)
end

---@param reason string
function M.dismiss(reason)
  findings.choose(findings.here(), function(finding)
    local dismissal = { cwd = finding.worktree, id = finding.id, state = "dismissed", reason = reason }
    dismissal.has_ui = #vim.api.nvim_list_uis() > 0
    host.call("resolve", dismissal, function()
      last_dismissed = finding.key
      notice.show(
        finding.comment_text and "taken back; :PairReopen restores it"
          or "dismissed; :PairReopen takes it back"
      )
    end)
  end)
end

---@param finding { id: string, worktree: string? }
local function reopen(finding)
  local arguments = { cwd = finding.worktree, id = finding.id, has_ui = #vim.api.nvim_list_uis() > 0 }
  host.call("reopen", arguments, function()
    notice.show(finding.id .. " is open again")
  end)
end

--- Reopen a finding: that one, else the one at the cursor, else the one that was dismissed last.
---@param id? string
function M.reopen(id)
  local here = id and { id = id } or findings.here()[1]
  if here and here.state ~= "open" then
    return require("crossagent.findings.undo").take_back(here.key) or reopen(here)
  end
  host.call("dismissed", {}, function(dismissed)
    if #dismissed == 0 then
      return notice.show("no finding is dismissed here")
    end
    local last = vim.tbl_filter(function(finding)
      return finding.key == last_dismissed
    end, dismissed)
    findings.choose(#last > 0 and last or dismissed, reopen)
  end)
end

return M
