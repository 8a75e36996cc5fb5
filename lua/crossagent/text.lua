--- Fits text to a width in screen cells.
local M = {}

local cells = vim.api.nvim_strwidth

---@alias crossagent.Line { [1]: string, [2]: string? }[] Pieces of text, each with its highlight group.

--- The longest start of `text` that fits, and at least one character.
---@param text string
---@param width integer
---@return string
local function head(text, width)
  local count = math.max(width, 1)
  local start = vim.fn.strcharpart(text:sub(1, 16 * count), 0, count, true)
  while count > 1 and cells(start) > width do
    count = math.max(1, count - math.ceil((cells(start) - width) / 2))
    start = vim.fn.strcharpart(start, 0, count, true)
  end
  return start
end

---@param text string
---@param width integer
---@return string
function M.fit(text, width)
  text = text:gsub("%s*[\n\t]%s*", " ")
  return cells(text) <= width and text or head(text, width - 1) .. "…"
end

---@param text string
---@param width integer
---@return string
function M.pad(text, width)
  return text .. (" "):rep(width - cells(text))
end

--- Breaks at spaces, and inside a word that is wider than a line.
---@param text string
---@param width integer
---@return string[]
function M.wrap(text, width)
  local lines = {}
  for rest in vim.gsplit(text:gsub("\t", "    "), "\n", { plain = true }) do
    repeat
      local line = head(rest, width)
      if #line < #rest and rest:sub(#line + 1, #line + 1) ~= " " then
        line = line:match("^(.*%S) ") or line
      end
      table.insert(lines, line)
      rest = rest:sub(rest:find("[^ ]", #line + 1) or #rest + 1)
    until rest == ""
  end
  return lines
end

---@param number integer
---@param noun string
---@return string
function M.count(number, noun)
  return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
end

--- The time since then, as 1:05.
---@param started_at number
---@return string
function M.clock(started_at)
  local seconds = math.max(0, os.time() - math.floor(started_at))
  return ("%d:%02d"):format(seconds / 60, seconds % 60)
end

return M
