--- Listing, choosing, briefing and starting peers.
local host = require("crossagent.host")
local notice = require("crossagent.notice")
local text = require("crossagent.text")

local api = vim.api

local M = {}

---@class crossagent.Peer
---@field pane string
---@field harness string
---@field state string
---@field reason? string
---@field worktree string
---@field window string
---@field role? string
---@field briefed boolean
---@field paired boolean

local REFRESH_MS = 700
local STATE_GROUP = { idle = "CrossagentIdle", busy = "CrossagentBusy", starting = "CrossagentBusy" }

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
local function offer(agents, prompt, started)
  vim.ui.select(agents, {
    prompt = prompt,
    format_item = function(agent)
      return ":PairStart " .. agent
    end,
  }, function(agent)
    if agent then
      M.start(agent, started)
    end
  end)
end

--- Run an action that needs a peer. Where it is not clear which, the user picks or starts one.
---@param action string
---@param arguments table
---@param done fun(result: any)
function M.call(action, arguments, done)
  arguments.cwd = arguments.cwd or vim.fn.getcwd()
  local function retry(pane)
    host.call(action, vim.tbl_extend("force", arguments, { pane = pane }), done)
  end
  host.call(action, arguments, done, function(fault)
    if fault.peers then
      vim.ui.select(fault.peers, {
        prompt = "Pair with which peer?",
        format_item = function(peer)
          return ("%s %s, %s, in window %s"):format(peer.harness, peer.pane, peer.state, peer.window)
        end,
      }, function(peer)
        if peer then
          host.call("choose", { cwd = arguments.cwd, pane = peer.pane }, function()
            retry(peer.pane)
          end)
        end
      end)
    elseif fault.agents and #fault.agents > 0 then
      offer(fault.agents, "No peer is open in this repository. Start one?", retry)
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

---@param peers crossagent.Peer[]
---@param width integer
---@return crossagent.Line[], crossagent.Peer[]
local function render(peers, width)
  local rows, widths, items = { { "Pane", "Agent", "State", "Window", "Worktree", "" } }, {}, {}
  for index, peer in ipairs(peers) do
    local remark = peer.reason or (peer.role == "driver" and "driving") or (peer.briefed and "briefed") or ""
    local worktree = text.fit(vim.fs.basename(peer.worktree), 20)
    rows[index + 1] = { peer.pane, peer.harness, peer.state, text.fit(peer.window, 16), worktree, remark }
    items[index + 1] = peer
  end
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, api.nvim_strwidth(cell) + 2)
    end
  end
  local lines = {}
  for index, row in ipairs(rows) do
    local peer, room = items[index], width - 2
    lines[index] = { { peer and peer.paired and "● " or "  ", "CrossagentKey" } }
    local groups = peer and { [2] = "CrossagentLabel", [3] = STATE_GROUP[peer.state] or "CrossagentBlocked" }
    for column = 1, #row - 1 do
      table.insert(
        lines[index],
        { text.pad(row[column], widths[column]), not peer and "CrossagentMuted" or groups[column] }
      )
      room = room - widths[column]
    end
    table.insert(lines[index], { text.fit(row[#row], room), "CrossagentMuted" })
  end
  return lines, items
end

---@param popup crossagent.Popup
local function preview(popup)
  local peer = popup:item()
  local function show(content)
    if popup:is_open() and (popup:item() or {}).pane == (peer or {}).pane then
      local height = api.nvim_win_get_height(popup.preview.win)
      local lines = vim.split(content:gsub("%s+$", ""):gsub("\n%s*\n", "\n\n"), "\n")
      require("crossagent.scratch_buffer").write(
        popup.preview.buf,
        { table.concat(lines, "\n", math.max(1, #lines - height + 1)) }
      )
      api.nvim_win_set_config(
        popup.preview.win,
        { title = peer and (" %s %s "):format(peer.harness, peer.pane) or "" }
      )
    end
  end
  if not peer then
    return show("")
  end
  host.call("read", { pane = peer.pane }, show, function(fault)
    show(fault.message)
  end)
end

---@param listing { peers: crossagent.Peer[], agents: string[] }
local function open(listing)
  ---@param act fun(peer: crossagent.Peer, popup: crossagent.Popup)
  local function on_peer(act)
    return function(peer, popup)
      return peer and act(peer, popup)
    end
  end
  local function choose(peer, popup)
    popup:close()
    host.call("choose", { pane = peer.pane }, function()
      notice.tell(("paired with %s %s"):format(peer.harness, peer.pane))
    end)
  end
  local function jump(peer, popup)
    popup:close()
    host.call("show", { pane = peer.pane })
  end
  local function brief(peer)
    M.brief(peer.pane, false)
  end
  local function start()
    if #listing.agents < 2 then
      return M.start(listing.agents[1])
    end
    offer(listing.agents, "Start which agent?")
  end
  local popup = require("crossagent.popup").open({
    title = "Peers",
    preview = true,
    keys = {
      { "<CR>", "choose", on_peer(choose) },
      { "o", "jump to", on_peer(jump) },
      { "b", "brief", on_peer(brief) },
      { "s", "start", start },
    },
    render = function(width)
      if #listing.peers == 0 then
        return { { { "No peer is open in this repository. Press s, or run :PairStart." } } }
      end
      return render(listing.peers, width)
    end,
  })
  vim.wo[popup.win][0].cursorline = true

  local function follow_cursor()
    if not popup:item() and #listing.peers > 0 then
      api.nvim_win_set_cursor(popup.win, { 2, 0 }) -- off the heading
    end
    preview(popup)
  end
  api.nvim_create_autocmd("CursorMoved", { buffer = popup.buf, callback = follow_cursor })

  local function refresh(fresh)
    if not popup:is_open() then
      return
    end
    listing = fresh
    popup:draw()
    follow_cursor()
    vim.defer_fn(function()
      if popup:is_open() then
        host.call("peers", {}, refresh)
      end
    end, REFRESH_MS)
  end
  for index, peer in ipairs(listing.peers) do
    if peer.paired then
      api.nvim_win_set_cursor(popup.win, { index + 1, 0 })
    end
  end
  refresh(listing)
end

function M.list()
  host.call("peers", {}, open)
end

return M
