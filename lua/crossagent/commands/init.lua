--- Runs each command that plugin/crossagent.lua defines.
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local M = {}

---@class crossagent.Command
---@field name string
---@field args string
---@field fargs string[]
---@field bang boolean
---@field mods string
---@field range integer
---@field line1 integer
---@field line2 integer

---@type table<string, fun(command: crossagent.Command, typed: string)>
local run = {}

--- Return a command's trimmed argument, or nil if it has none.
---@param command crossagent.Command
---@return string?
local function argument(command)
  return command.args ~= "" and vim.trim(command.args) or nil
end

--- Run `action` once the host has reported what the store holds. That is at once if the host is running.
---@param action fun()
local function when_ready(action)
  if host.ready() then
    return action()
  end
  host.call("ping", {}, action)
end

function run.PairDiscuss(command, typed)
  local ask = require("crossagent.requests").parse(command.name, command.args)
  ask.selection = require("crossagent.requests.selection").of_command(command, typed)
  local subject = ask.reply and require("crossagent.requests").visible_topic()
  if subject and (ask.topic or subject.topic) == subject.topic then
    ask.cwd = subject.cwd
    ask.topic = subject.topic
  end
  if command.bang then
    require("crossagent.requests.compose").open(ask)
  else
    require("crossagent.requests").send(ask)
  end
end

run.PairReply = run.PairDiscuss

function run.PairStatus()
  require("crossagent.overview").open()
end

function run.PairPeers()
  require("crossagent.peers.list").open()
end

function run.PairBrief(command)
  require("crossagent.peers").brief(argument(command), command.bang)
end

function run.PairStart(command)
  require("crossagent.peers").start(argument(command))
end

function run.PairCancel(command)
  host.call("cancel", { id = argument(command) }, notice.show)
end

function run.PairLog(command)
  require("crossagent.review.log").open(argument(command), command.mods, command.bang)
end

function run.PairFindings()
  when_ready(function()
    require("crossagent.findings.quickfix").open()
  end)
end

function run.PairApply(command)
  require("crossagent.findings.apply").apply(command.bang)
end

function run.PairDismiss(command)
  require("crossagent.findings.responses").dismiss(command.args)
end

function run.PairReview(command)
  require("crossagent.review").open(argument(command), command.mods)
end

function run.PairRetry(command)
  require("crossagent.requests").retry(argument(command))
end

function run.PairShow()
  local findings = require("crossagent.findings")
  findings.choose(findings.here(), require("crossagent.findings.details").open)
end

function run.PairAsk(command)
  require("crossagent.findings.responses").ask(argument(command))
end

function run.PairComment(command, typed)
  local comment = require("crossagent.findings.comment")
  if command.bang then
    return comment.edit(argument(command))
  end
  comment.add(require("crossagent.requests.selection").of_command(command, typed), argument(command))
end

function run.PairHand(command)
  local hand = require("crossagent.findings.hand")
  if command.bang then
    hand.all(command.args)
  elseif command.range > 0 then
    hand.here(command.args, command.line1, command.line2)
  else
    hand.here(command.args)
  end
end

function run.PairReopen(command)
  require("crossagent.findings.responses").reopen(argument(command))
end

function run.PairEscalations()
  when_ready(function()
    require("crossagent.escalations").list()
  end)
end

for name, decision in pairs({ PairAccept = "accept", PairReject = "reject", PairAnswer = "answer" }) do
  run[name] = function(command)
    if decision == "answer" and not argument(command) then
      return notice.error("Say what you decide: :PairAnswer {text}")
    end
    when_ready(function()
      require("crossagent.escalations").decide(decision, command.args)
    end)
  end
end

function run.PairChanges(command)
  require("crossagent.changes").open(argument(command))
end

function run.PairApprove(command)
  require("crossagent.approval").approve(command.fargs)
end

function run.PairDecisions()
  require("crossagent.escalations.decisions").list()
end

--- Run a command, and show any error as a message.
---@param command crossagent.Command
---@param typed string The command line that ran it.
function M.run(command, typed)
  notice.guard(run[command.name], command, typed)
end

return M
