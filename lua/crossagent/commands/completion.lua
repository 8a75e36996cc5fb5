--- Completes the commands' arguments. It cannot wait for the host, so values are fetched ahead of the Tab key.
local M = {}

local ARGUMENT_KIND =
  { PairBrief = "pane", PairChanges = "branch", PairStart = "agent", PairLog = "topic", PairReview = "topic" }

local values = {
  kind = { "plan", "implementation", "question" },
  diff = { "true", "false", "staged" },
  whole = { "true", "false" },
}
local is_fetching = false

--- Ask the host for the values that can be completed.
function M.fetch()
  if is_fetching then
    return
  end
  is_fetching = true
  require("crossagent.host").call("completions", {}, function(fresh)
    values = vim.tbl_extend("force", values, fresh)
    is_fetching = false
  end, function()
    is_fetching = false
  end)
end

--- Return the candidates for a `name=value` word, or none once the message has begun.
---@param name string
---@param lead string
---@param before string The arguments before `lead`.
---@return string[]
local function complete_setting(name, lead, before)
  local discuss = require("crossagent.requests")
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
  local kinds = ({ panel = { "pane", "peer" }, diff = { "diff", "branch" } })[key] or { key }
  if key == "diff" and lead:find("..", 1, true) then -- The user is typing the second half of a range.
    stem = lead:match("^.*%.%.")
    kinds = { "branch" }
  end
  local candidates = {}
  for _, kind in ipairs(kinds) do
    for _, value in ipairs(values[kind] or {}) do
      table.insert(candidates, stem .. require("crossagent.ui.keys").quoted(value))
    end
  end
  return candidates
end

--- Return the files and folders that start with `lead`, as they are typed in a command.
---@param lead string
---@return string[]
local function complete_path(lead)
  return vim.tbl_map(function(path)
    return vim.fn.escape(path, " \\")
  end, vim.fn.getcompletion(lead, "file"))
end

--- Return the candidates for a command's argument that start with `lead`.
---@param name string
---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(name, lead, line)
  M.fetch()
  local candidates = values[ARGUMENT_KIND[name]] or {}
  if name == "PairApprove" then
    if not vim.startswith(lead, "diff=") then
      return complete_path(lead)
    end
    candidates = vim.tbl_filter(function(candidate)
      return candidate ~= "diff=false"
    end, complete_setting("PairDiscuss", lead, ""))
  elseif name == "PairCancel" then
    candidates = vim.tbl_map(function(request)
      return request.id
    end, require("crossagent.status").requests())
  elseif require("crossagent.requests").settings[name] then
    candidates = complete_setting(name, lead, line:sub(1, #line - #lead):match("Pair%a*!?(.*)") or "")
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
