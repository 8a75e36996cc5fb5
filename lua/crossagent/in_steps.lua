--- Long drawing jobs, cut into steps so that typed keys are handled between them.
local M = {}

local running = {} ---@type table<string, thread>

--- Run `job`, which calls `coroutine.yield()` between its steps. It replaces an unfinished job of that name.
---@param name string
---@param job fun()
function M.run(name, job)
  local thread = coroutine.create(job)
  running[name] = thread
  local function step()
    if running[name] ~= thread then
      return
    end
    require("crossagent.notice").guard(function()
      assert(coroutine.resume(thread))
    end)
    if coroutine.status(thread) ~= "dead" then
      vim.schedule(step)
    elseif running[name] == thread then
      running[name] = nil
    end
  end
  vim.schedule(step)
end

return M
