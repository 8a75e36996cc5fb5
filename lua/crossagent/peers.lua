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

---@alias crossagent.Choice { text: string, act: fun() }

---@param agents string[]
---@param started? fun(pane: string)
---@return crossagent.Choice[]
function M.starts(agents, started)
  return vim.tbl_map(function(agent)
    local function act()
      M.start(agent, started)
    end
    return { text = ":PairStart " .. agent, act = act }
  end, agents)
end

---@param prompt string
---@param choices crossagent.Choice[]
function M.offer(prompt, choices)
  vim.ui.select(choices, {
    prompt = prompt,
    format_item = function(choice)
      return choice.text
    end,
  }, function(choice)
    if choice then
      choice.act()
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
  local function by_name(name)
    local function act()
      host.call(action, vim.tbl_extend("force", arguments, { peer = name }), done)
    end
    return { text = ("peer=%s (no pane)"):format(name), act = act }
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
    elseif fault.names and #fault.names > 0 then
      local named = action == "discuss" and vim.tbl_map(by_name, fault.names) or {}
      local choices = vim.list_extend(M.starts(fault.agents, retry), named)
      M.offer("No peer is open in this repository. Start one?", choices)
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
