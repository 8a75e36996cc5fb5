--- <Plug>(crossagent-discuss) and <Plug>(crossagent-compose)
local selection = require("crossagent.selection")

local M = {}

local composing = false

---@param motion? "line"|"char"|"block" Absent in Visual mode.
function M.run(motion)
  local request = { selection = motion and selection.motion(motion) or selection.visual(), message = "" }
  if composing then
    return vim.schedule(function()
      require("crossagent.compose").open(request)
    end)
  end
  vim.ui.input({ prompt = "Ask the peer: " }, function(message)
    if message then
      request.message = message
      require("crossagent.discuss").send(request)
    end
  end)
end

---@param mode "n"|"x"
---@param compose boolean
---@return string keys
function M.keys(mode, compose)
  composing = compose
  if mode == "x" then
    return "<Cmd>lua require('crossagent.operator').run()<CR>"
  end
  vim.o.operatorfunc = "v:lua.require'crossagent.operator'.run"
  return "g@"
end

return M
