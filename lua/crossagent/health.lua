--- :checkhealth crossagent
local M = {}

local TIMEOUT_MS = 15000

function M.check()
  local health = vim.health
  health.start("crossagent")

  local _, faults = require("crossagent.config").read()
  for _, fault in ipairs(faults) do
    health.error(fault, "See :help crossagent-options")
  end
  if #faults == 0 then
    health.ok("The options are valid")
  end

  local python, buildable = require("crossagent.python").find()
  if vim.fn.executable(python) == 0 and buildable then
    return health.warn("The Python environment is not built yet", "Run :PairPeers, which builds it")
  end

  local checks
  require("crossagent.host").call("health", {}, function(result)
    checks = result
  end, function(fault)
    checks = { { level = "error", text = fault.message } }
  end)
  vim.wait(TIMEOUT_MS, function()
    return checks ~= nil
  end)
  for _, check in
    ipairs(checks or { { level = "error", text = python .. " does not answer. Run `crossagent doctor`." } })
  do
    health[check.level](check.text, check.remedy)
  end
end

return M
