--- Lays out an escalation for a given width.
require("crossagent.ui.highlights")
local text = require("crossagent.ui.text")

local M = {}

local COMMAND_WIDTH = #":PairAccept  "
local LABEL_WIDTH = #"Driver  "
local NARROW = 56 -- In fewer columns than this, a command goes above its position.

--- Return the lines with the question, and with each position beside the command that selects it.
---@param escalation crossagent.Escalation
---@param width integer
---@return crossagent.Line[]
function M.body(escalation, width)
  local lines = {}
  for _, line in ipairs(text.wrap(escalation.question, width)) do
    table.insert(lines, { { line, "CrossagentTitle" } })
  end
  table.insert(lines, {})
  local indent = width < NARROW and 0 or COMMAND_WIDTH
  local function add(command, label, words, group)
    if command ~= "" and indent == 0 then
      table.insert(lines, { { command, "CrossagentKey" } })
      command = ""
    end
    for _, line in ipairs(text.wrap(words, width - indent - LABEL_WIDTH)) do
      table.insert(lines, {
        { text.pad(command, indent), "CrossagentKey" },
        { text.pad(label, LABEL_WIDTH), group or "CrossagentLabel" },
        { line, group },
      })
      command = ""
      label = ""
    end
  end
  local function add_cost(cost)
    if cost ~= "not stated" then
      add("", "cost", cost, "CrossagentMuted")
    end
  end
  add(":PairAccept", escalation.mine and "You" or "Driver", escalation.driver)
  add_cost(escalation.driver_cost)
  local covers_code = #escalation.covers > 0
  add("", "code", escalation.effect, covers_code and "CrossagentWarning" or "CrossagentMuted")
  add(":PairReject", "Peer", escalation.peer)
  add_cost(escalation.peer_cost)
  local answer = covers_code and "decide the question alone, in your own words"
    or "something else, in your own words"
  add(":PairAnswer", escalation.mine and "Or" or "You", answer)
  return lines
end

--- Return the body in a frame, for use as virtual lines.
---@param escalation crossagent.Escalation
---@param width integer
---@return crossagent.Line[]
function M.framed(escalation, width)
  local title = (" Your decision · %s "):format(escalation.id)
  local rule = ("─"):rep(width - 3 - vim.api.nvim_strwidth(title))
  local lines = { { { "╭─" .. title .. rule .. "╮", "CrossagentBorder" } } }
  for _, line in ipairs(M.body(escalation, width - 4)) do
    local room = width - 4
    for _, piece in ipairs(line) do
      room = room - vim.api.nvim_strwidth(piece[1])
    end
    table.insert(line, 1, { "│ ", "CrossagentBorder" })
    table.insert(line, { (" "):rep(room) .. " │", "CrossagentBorder" })
    table.insert(lines, line)
  end
  table.insert(lines, { { "╰" .. ("─"):rep(width - 2) .. "╯", "CrossagentBorder" } })
  return lines
end

return M
