--- The keys of the plugin's own windows: their maps, the hints in a frame, and the list behind `g?`.
local api = vim.api

local M = {}

---@class crossagent.Key
---@field [1] string
---@field [2] string What it does, in a word or two.
---@field [3] function
---@field help? string What it does, in full.
---@field quiet? boolean It is left out of the hints.
---@field visual? boolean It works on a Visual area too.

--- For a key that only begins a command, because that takes words or is final.
---@param command string
---@return function
function M.begin(command)
  return function()
    api.nvim_feedkeys(":" .. command .. " ", "ni", false)
  end
end

---@param command string
---@return function
function M.run(command)
  return function()
    vim.cmd(command)
  end
end

--- As the value of a setting.
---@param value string
---@return string
function M.quoted(value)
  return value:find("%s") and '"' .. value .. '"' or value
end

---@param key crossagent.Key
---@return string
local function name(key)
  return (key[1]:gsub("<CR>", "Enter"))
end

--- As many as fit, and always the last.
---@param keys crossagent.Key[]
---@param width integer
---@return crossagent.Line
function M.hints(keys, width)
  local line, last = {}, keys[#keys]
  local room = width - #(name(last) .. last[2]) - 3
  for _, key in ipairs(keys) do
    room = room - (key.quiet and 0 or #(name(key) .. key[2]) + 3)
    if key == last or (room >= 0 and not key.quiet) then
      vim.list_extend(
        line,
        { { " " .. name(key), "CrossagentKey" }, { " " .. key[2] .. " ", "CrossagentMuted" } }
      )
    end
  end
  return line
end

---@param keys crossagent.Key[]
function M.list(keys)
  require("crossagent.popup").open({
    title = "Keys",
    width = 64,
    keys = {},
    render = function()
      return vim.tbl_map(function(key)
        return { { require("crossagent.text").pad(name(key), 7), "CrossagentKey" }, { key.help or key[2] } }
      end, keys)
    end,
  })
end

return M
