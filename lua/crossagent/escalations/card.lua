--- Lays out an escalation for a given width.
require("crossagent.ui.highlights")
local text = require("crossagent.ui.text")

local M = {}

local COMMAND_WIDTH = #":PairAccept  "
local LABEL_WIDTH = #"Driver  "
local NARROW = 56 -- In fewer columns than this, the commands and labels get no columns of their own.

---@class crossagent.CardPart
---@field command string
---@field label string
---@field words string
---@field group? string
---@field is_cost? boolean

--- Return what a card says under its question.
---@param escalation crossagent.Escalation
---@return crossagent.CardPart[]
local function parts_of(escalation)
  local covers_code = #escalation.covers > 0
  local answer = covers_code and "decide the question alone, in your own words"
    or "something else, in your own words"
  return vim.tbl_filter(function(part)
    return not part.is_cost or part.words ~= "not stated"
  end, {
    { command = ":PairAccept", label = escalation.mine and "You" or "Driver", words = escalation.driver },
    { command = "", label = "cost", words = escalation.driver_cost, is_cost = true },
    {
      command = "",
      label = "code",
      words = escalation.effect,
      group = covers_code and "CrossagentWarning" or "CrossagentMuted",
    },
    { command = ":PairReject", label = "Peer", words = escalation.peer },
    { command = "", label = "cost", words = escalation.peer_cost, is_cost = true },
    { command = ":PairAnswer", label = escalation.mine and "Or" or "You", words = answer },
  })
end

---@param part crossagent.CardPart
---@return string
local function label_group(part)
  return part.is_cost and "CrossagentStrong" or part.group or "CrossagentLabel"
end

--- Return a part's lines, with its command and its label in columns.
---@param part crossagent.CardPart
---@param width integer
---@return crossagent.Line[]
local function in_columns(part, width)
  local lines = {}
  for number, words in ipairs(text.wrap(part.words, width - COMMAND_WIDTH - LABEL_WIDTH)) do
    table.insert(lines, {
      { text.pad(number == 1 and part.command or "", COMMAND_WIDTH), "CrossagentKey" },
      { text.pad(number == 1 and part.label or "", LABEL_WIDTH), label_group(part) },
      { words, part.group },
    })
  end
  return lines
end

--- Return a part's lines as one paragraph, which takes fewer.
---@param part crossagent.CardPart
---@param width integer
---@return crossagent.Line[]
local function as_paragraph(part, width)
  local lead = part.command == "" and "  " or part.command .. " "
  local words = part.words:gsub("%s*\n%s*", " ")
  local pieces =
    { { lead, "CrossagentKey" }, { part.label .. ": ", label_group(part) }, { words, part.group } }
  return text.flow(pieces, width)
end

--- Take this many lines from the ends of the longest positions. The costs stay, as one decides on them.
---@param blocks { lines: crossagent.Line[], is_position: boolean }[]
---@param excess integer
---@return boolean is_cut
local function cut_positions(blocks, excess)
  local is_cut = false
  for _ = 1, excess do
    local longest
    for _, block in ipairs(blocks) do
      if block.is_position and #block.lines > (longest and #longest.lines or 1) then
        longest = block
      end
    end
    if longest then
      table.remove(longest.lines)
      local line = longest.lines[#longest.lines]
      line[#line][1] = vim.fn.slice(line[#line][1], 0, -1) .. "…"
      is_cut = true
    end
  end
  return is_cut
end

--- Return the lines with the question, and with each position beside the command that selects it.
---@param escalation crossagent.Escalation
---@param width integer
---@param height integer In fewer lines than it needs, the layout is tighter.
---@param may_cut? boolean And if that is not enough, the positions are cut.
---@return crossagent.Line[] lines
---@return boolean is_cut
function M.body(escalation, width, height, may_cut)
  local question = vim.tbl_map(function(line)
    return { { line, "CrossagentTitle" } }
  end, text.wrap(escalation.question, width))
  local parts = parts_of(escalation)
  if width >= NARROW then
    local lines = vim.list_extend(vim.list_slice(question), { {} })
    for _, part in ipairs(parts) do
      vim.list_extend(lines, in_columns(part, width))
    end
    if #lines <= height then
      return lines, false
    end
  end
  local blocks = {}
  local count = #question
  for _, part in ipairs(parts) do
    local lines = as_paragraph(part, width)
    table.insert(blocks, { lines = lines, is_position = part.command ~= "" })
    count = count + #lines
  end
  local is_cut = cut_positions(blocks, may_cut and count - height or 0)
  for _, block in ipairs(blocks) do
    vim.list_extend(question, block.lines)
  end
  return question, is_cut
end

--- Return the body in a frame, for use as virtual lines.
---@param escalation crossagent.Escalation
---@param width integer
---@param height integer The most lines that can be in view at once.
---@return crossagent.Line[]
function M.framed(escalation, width, height)
  local body, is_cut = M.body(escalation, width - 4, height - 2, true)
  local hint = is_cut and " · all of it: :PairEscalations" or ""
  local title = text.fit((" Your decision · %s%s "):format(escalation.id, hint), width - 3)
  local rule = ("─"):rep(width - 3 - vim.api.nvim_strwidth(title))
  local lines = { { { "╭─" .. title .. rule .. "╮", "CrossagentBorder" } } }
  for _, line in ipairs(body) do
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
