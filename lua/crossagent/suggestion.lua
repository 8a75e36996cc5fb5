--- :PairApply
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@class crossagent.Change
---@field target string|integer
---@field first integer
---@field last integer
---@field lines string[]

---@alias crossagent.Targets table<string|integer, { buf: integer, tick: integer }>

--- All of the fix, or nothing of it.
---@param finding crossagent.Finding
---@param targets crossagent.Targets
---@param changes crossagent.Change[] From the bottom up.
local function replace(finding, targets, changes)
  local buffers = {}
  for _, target in pairs(targets) do
    if not api.nvim_buf_is_loaded(target.buf) or api.nvim_buf_get_changedtick(target.buf) ~= target.tick then
      return notice.error("The text changed meanwhile. Run :PairApply again.")
    elseif not vim.bo[target.buf].modifiable then
      return notice.error("This buffer cannot be changed. Use :set modifiable first.")
    end
    table.insert(buffers, target.buf)
  end
  require("crossagent.undo").as_one(finding, buffers, function()
    for _, change in ipairs(changes) do
      local buf = targets[change.target].buf
      api.nvim_buf_set_lines(buf, change.first - 1, change.last, true, change.lines)
      vim.bo[buf].buflisted = true
    end
  end)
  host.call("resolve", { cwd = finding.worktree, id = finding.id, state = "applied" }, function()
    local where = #buffers > 1 and (" in %d files"):format(#buffers) or ""
    notice.tell(("applied%s; :wall saves, u undoes"):format(where))
  end)
end

---@param finding crossagent.Finding
---@return crossagent.Targets targets
---@return table arguments For the host, which works out the changes.
local function load(finding)
  local targets, arguments = {}, { cwd = finding.worktree, id = finding.id, texts = {} }
  for _, target in ipairs(finding.fix) do
    local buf = type(target) == "string" and vim.fn.bufadd(vim.fn.fnamemodify(target, ":.")) or target
    if api.nvim_buf_is_valid(buf) then
      vim.fn.bufload(buf)
      targets[target] = { buf = buf, tick = api.nvim_buf_get_changedtick(buf) }
      table.insert(arguments.texts, { target, table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n") })
      arguments.line = finding.in_place and findings.anchors:range(buf, finding.id) or nil
    end
  end
  return targets, arguments
end

---@param finding crossagent.Finding
---@param at_once boolean Skip the preview.
function M.apply_to(finding, at_once)
  if finding.state ~= "open" then
    return notice.error(("This finding is %s. :PairReopen takes that back."):format(finding.state))
  elseif not finding.fix then
    return notice.error("This finding has no suggestion. Edit the lines, or use :PairHand or :PairDismiss.")
  end
  local win, targets, arguments = api.nvim_get_current_win(), load(finding)
  local function apply(changes)
    if findings.is_list() then
      findings.go_to(finding, true)
    end
    replace(finding, targets, changes)
  end
  host.call("fix", arguments, function(fix)
    if at_once then
      return apply(fix.changes)
    elseif api.nvim_get_current_win() ~= win then
      return
    end
    local function confirm(_, popup)
      popup:close()
      apply(fix.changes)
    end
    require("crossagent.show").popup(
      finding,
      fix,
      { { "<CR>", "apply", confirm }, { "a", "apply", confirm, quiet = true } }
    )
  end)
end

---@param at_once boolean
function M.apply(at_once)
  local here = findings.here()
  local fixable = vim.tbl_filter(function(finding)
    return finding.fix ~= nil
  end, here)
  findings.choose(#fixable > 0 and fixable or { here[1] }, function(finding)
    M.apply_to(finding, at_once)
  end)
end

return M
