--- The plugin's public Lua interface. Every other module is internal.
local M = {}

--- Set options. The plugin works without this call.
---@param options? crossagent.Options
function M.setup(options)
  require("crossagent.config").set(options)
end

--- What is going on, for the status line: "" when nothing is.
---@return string
function M.status()
  return require("crossagent.status").text()
end

return M
