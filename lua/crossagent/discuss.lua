--- Sends a request. Its review comes back as an event.
local notice = require("crossagent.notice")

local M = {}

---@class crossagent.Ask
---@field message string
---@field reply? boolean Continue the latest topic.
---@field selection? crossagent.Selection
---@field kind? string
---@field pane? string
---@field panel? string
---@field topic? string
---@field diff? string
---@field cwd? string

--- The `name=value` words that each command takes before its message.
M.settings = {
  PairDiscuss = { "kind", "pane", "panel", "topic", "diff" },
  PairReply = { "pane", "panel", "topic", "diff" },
}

---@param name string
---@param text string
---@return crossagent.Ask
function M.parse(name, text)
  local ask = { reply = name == "PairReply" }
  while true do
    local key, value, rest = text:match("^%s*(%l+)=(%S*)(.*)$")
    if not vim.list_contains(M.settings[name], key) then
      ask.message = vim.trim(text)
      return ask
    end
    ask[key], text = value, rest
  end
end

---@param ask crossagent.Ask
---@param sent? fun()
function M.send(ask, sent)
  local unsaved = not ask.selection and vim.bo.modified and " · unsaved edits are not included" or ""
  require("crossagent.peers").call("discuss", ask, function(event)
    if event.notice then
      notice.tell(event.notice .. unsaved, (event.grave or unsaved ~= "") and vim.log.levels.WARN or nil)
    end
    if sent then
      sent()
    end
  end)
end

return M
