--- Completes the commands' arguments. It cannot wait for the host, so values are fetched ahead of the Tab key.
local M = {}

local TAKES = { PairBrief = "pane", PairStart = "agent", PairLog = "topic", PairReview = "topic" }

local values = { kind = { "plan", "implementation", "question" }, diff = { "true", "false", "staged" } }
local fetching = false

function M.fetch()
  if fetching then
    return
  end
  fetching = true
  require("crossagent.host").call("completions", {}, function(fresh)
    values, fetching = vim.tbl_extend("force", values, fresh), false
  end, function()
    fetching = false
  end)
end

---@param name string
---@param lead string
---@param before string The arguments before `lead`.
---@return string[]
local function settings(name, lead, before)
  local discuss = require("crossagent.discuss")
  local given = discuss.parse(name, before)
  if given.message ~= "" then
    return {}
  end
  local key = lead:match("^(%l+)=")
  if not key then
    return vim.tbl_map(
      function(setting)
        return setting .. "="
      end,
      vim.tbl_filter(function(setting)
        return not given[setting]
      end, discuss.settings[name])
    )
  end
  local stem = key == "panel" and lead:match("^.*[=,]") or key .. "="
  local sets = ({ panel = { "pane", "peer" }, diff = { "diff", "branch" } })[key] or { key }
  if key == "diff" and lead:find("..", 1, true) then -- the second half of a range
    stem, sets = lead:match("^.*%.%."), { "branch" }
  end
  local candidates = {}
  for _, set in ipairs(sets) do
    for _, value in ipairs(values[set] or {}) do
      table.insert(candidates, stem .. require("crossagent.keys").quoted(value))
    end
  end
  return candidates
end

---@param name string
---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(name, lead, line)
  M.fetch()
  local candidates = values[TAKES[name]] or {}
  if name == "PairCancel" then
    candidates = vim.tbl_map(function(request)
      return request.id
    end, require("crossagent.status").requests())
  elseif require("crossagent.discuss").settings[name] then
    candidates = settings(name, lead, line:sub(1, #line - #lead):match("Pair%a*!?(.*)") or "")
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
