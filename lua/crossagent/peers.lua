--- Choosing, briefing and starting peers.
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local M = {}

---@class crossagent.Peer
---@field pane? string A headless peer has none, and no state, worktree or window.
---@field peer string
---@field harness string
---@field model? string
---@field state string
---@field reason? string
---@field worktree string
---@field window string
---@field role? string
---@field briefed boolean
---@field paired boolean

---@param peer crossagent.Peer
---@return string
function M.name_of(peer)
  return peer.peer ~= "" and peer.peer or peer.harness
end

---@param peer? crossagent.Peer
---@return string?
function M.label_of(peer)
  return peer and vim.trim(M.name_of(peer) .. " " .. (peer.pane or ""))
end

---@param agent? string
---@param started? fun(pane: string)
function M.start(agent, started)
  host.call("start", { agent = agent }, function(pane)
    notice.tell(("started a read-only peer in %s"):format(pane))
    if started then
      started(pane)
    end
  end)
end

---@param agents string[]
---@param prompt string
---@param started? fun(pane: string)
---@param ask_by_name? fun(name: string) With it, each can also be asked with no pane.
function M.offer(agents, prompt, started, ask_by_name)
  local choices = {}
  for index, agent in ipairs(agents) do
    table.insert(choices, index, { agent = agent, text = ":PairStart " .. agent })
    if ask_by_name then
      table.insert(choices, { name = agent, text = ("peer=%s (no pane)"):format(agent) })
    end
  end
  vim.ui.select(choices, {
    prompt = prompt,
    format_item = function(choice)
      return choice.text
    end,
  }, function(choice)
    if choice and choice.agent then
      M.start(choice.agent, started)
    elseif choice then
      ask_by_name(choice.name)
    end
  end)
end

--- Run an action that needs a peer. Where it is not clear which, the user picks or starts one.
---@param action string
---@param arguments table
---@param done fun(result: any)
function M.call(action, arguments, done)
  arguments.cwd = arguments.cwd or require("crossagent.worktree").of()
  local function retry(pane)
    host.call(action, vim.tbl_extend("force", arguments, { pane = pane }), done)
  end
  local function ask_by_name(name)
    host.call(action, vim.tbl_extend("force", arguments, { peer = name }), done)
  end
  host.call(action, arguments, done, function(fault)
    if fault.peers then
      vim.ui.select(fault.peers, {
        prompt = "Pair with which peer?",
        format_item = function(peer)
          return ("%s %s, %s, in window %s"):format(M.name_of(peer), peer.pane, peer.state, peer.window)
        end,
      }, function(peer)
        if peer then
          host.call("choose", { cwd = arguments.cwd, peer = peer.pane }, function()
            retry(peer.pane)
          end)
        end
      end)
    elseif fault.agents and #fault.agents > 0 then
      M.offer(
        fault.agents,
        "No peer is open in this repository. Start one?",
        retry,
        action == "discuss" and ask_by_name or nil
      )
    else
      host.report(fault)
    end
  end)
end

---@param pane? string
---@param force boolean
function M.brief(pane, force)
  notice.tell("briefing…")
  M.call("brief", { pane = pane, force = force }, notice.tell)
end

return M
