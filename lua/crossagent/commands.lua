--- What each command of plugin/crossagent.lua does.
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local M = {}

---@class crossagent.Command
---@field name string
---@field args string
---@field bang boolean
---@field mods string
---@field range integer
---@field line1 integer
---@field line2 integer

---@type table<string, fun(command: crossagent.Command, typed: string)>
local run = {}

---@param command crossagent.Command
---@return string?
local function argument(command)
  return command.args ~= "" and vim.trim(command.args) or nil
end

--- Run `act` once the editor knows what the store holds: at once, unless the host has yet to start.
---@param act fun()
local function informed(act)
  if host.ready() then
    return act()
  end
  host.call("ping", {}, act)
end

function run.PairDiscuss(command, typed)
  local ask = require("crossagent.discuss").parse(command.name, command.args)
  ask.selection = require("crossagent.selection").of_command(command, typed)
  local shown = ask.reply and require("crossagent.discuss").topic_on_show()
  if shown and (ask.topic or shown.topic) == shown.topic then
    ask.cwd, ask.topic = shown.cwd, shown.topic
  end
  if command.bang then
    require("crossagent.compose").open(ask)
  else
    require("crossagent.discuss").send(ask)
  end
end

run.PairReply = run.PairDiscuss

function run.PairPeers()
  require("crossagent.peer_list").open()
end

function run.PairBrief(command)
  require("crossagent.peers").brief(argument(command), command.bang)
end

function run.PairStart(command)
  require("crossagent.peers").start(argument(command))
end

function run.PairCancel(command)
  host.call("cancel", { id = argument(command) }, notice.tell)
end

function run.PairLog(command)
  require("crossagent.log").open(argument(command), command.mods)
end

function run.PairFindings()
  informed(function()
    require("crossagent.quickfix").open()
  end)
end

function run.PairApply(command)
  require("crossagent.suggestion").apply(command.bang)
end

function run.PairDismiss(command)
  require("crossagent.responses").dismiss(command.args)
end

function run.PairReview(command)
  require("crossagent.review").open(argument(command), command.mods)
end

function run.PairRetry(command)
  require("crossagent.discuss").retry(argument(command))
end

function run.PairShow()
  local findings = require("crossagent.findings")
  findings.choose(findings.here(), require("crossagent.show").open)
end

function run.PairAsk(command)
  require("crossagent.responses").ask(argument(command))
end

function run.PairHand(command)
  local is_range = command.range > 0
  require("crossagent.responses").hand(
    command.args,
    is_range and command.line1 or nil,
    is_range and command.line2 or nil
  )
end

function run.PairReopen(command)
  require("crossagent.responses").reopen(argument(command))
end

function run.PairEscalations()
  informed(function()
    require("crossagent.escalations").list()
  end)
end

for name, decision in pairs({ PairAccept = "accept", PairReject = "reject", PairAnswer = "answer" }) do
  run[name] = function(command)
    if decision == "answer" and not argument(command) then
      return notice.error("Say what you decide: :PairAnswer {text}")
    end
    informed(function()
      require("crossagent.escalations").decide(decision, command.args)
    end)
  end
end

function run.PairDecisions()
  require("crossagent.decisions").list()
end

---@param command crossagent.Command
---@param typed string
function M.run(command, typed)
  notice.guard(run[command.name], command, typed)
end

return M
