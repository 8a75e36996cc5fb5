--- What the user can say to a finding: :PairAsk, :PairHand, :PairDismiss and :PairReopen.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local M = {}

local last_dismissed ---@type string? Its key.

---@param finding crossagent.Finding
---@return boolean
local function is_open(finding)
  return finding.state == "open"
end

---@param question? string
function M.ask(question)
  local is_in_code = not findings.shown_in[vim.api.nvim_get_current_buf()]
  findings.choose(findings.here(), function(finding)
    local function send(words)
      if not words or words == "" then
        return
      end
      host.call("ask", { cwd = finding.worktree, id = finding.id, question = words }, notice.tell)
      if is_in_code then -- the answer needs a place
        require("crossagent.show").open(finding)
      end
    end
    if question then
      return send(question)
    end
    vim.ui.input({ prompt = ("Ask %s: "):format(finding.author) }, send)
  end)
end

---@param note string
---@param first? integer With `last`, all the open findings on these lines.
---@param last? integer
function M.hand(note, first, last)
  local function send(chosen)
    local ids = {}
    for _, finding in ipairs(chosen) do
      if finding.worktree ~= chosen[1].worktree then
        return notice.error("These findings are of several worktrees. Hand over those of one at a time.")
      end
      table.insert(ids, finding.id)
    end
    host.call("hand", { cwd = chosen[1].worktree, ids = ids, note = note }, notice.tell)
  end
  local here = findings.here(first, last)
  local open = vim.tbl_filter(is_open, here)
  if #here > 0 and #open == 0 then
    notice.error("This finding is dealt with. :PairReopen takes that back.")
  elseif first and #open > 0 then
    send(open)
  else
    findings.choose(open, function(finding)
      send({ finding })
    end)
  end
end

---@param reason string
function M.dismiss(reason)
  findings.choose(findings.here(), function(finding)
    local dismissal = { cwd = finding.worktree, id = finding.id, state = "dismissed", reason = reason }
    host.call("resolve", dismissal, function()
      last_dismissed = finding.key
      notice.tell("dismissed; :PairReopen takes it back")
    end)
  end)
end

---@param finding { id: string, worktree: string? }
local function reopen(finding)
  host.call("reopen", { cwd = finding.worktree, id = finding.id }, function()
    notice.tell(finding.id .. " is open again")
  end)
end

--- That one, else the one at the cursor, else the one last dismissed.
---@param id? string
function M.reopen(id)
  local here = id and { id = id } or findings.here()[1]
  if here and here.state ~= "open" then
    return require("crossagent.undo").take_back(here.key) or reopen(here)
  end
  host.call("dismissed", {}, function(dismissed)
    if #dismissed == 0 then
      return notice.tell("no finding is dismissed here")
    end
    local last = vim.tbl_filter(function(finding)
      return finding.key == last_dismissed
    end, dismissed)
    findings.choose(#last > 0 and last or dismissed, reopen)
  end)
end

return M
