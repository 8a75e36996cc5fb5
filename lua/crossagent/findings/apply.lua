--- Runs :PairApply, which previews and applies a finding's fix.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.BufferEdit
---@field target string|integer
---@field first integer
---@field last integer
---@field lines string[]

---@alias crossagent.Targets table<string|integer, { buf: integer, tick: integer }>

--- Make all of a fix's edits, or none, and record the finding as applied.
---@param finding crossagent.Finding
---@param targets crossagent.Targets
---@param edits crossagent.BufferEdit[] They are ordered from the bottom up.
local function apply_edits(finding, targets, edits)
  local buffers = {}
  for _, target in pairs(targets) do
    if not api.nvim_buf_is_loaded(target.buf) or api.nvim_buf_get_changedtick(target.buf) ~= target.tick then
      return notice.error("The text changed meanwhile. Run :PairApply again.")
    elseif not vim.bo[target.buf].modifiable then
      return notice.error("This buffer cannot be changed. Use :set modifiable first.")
    end
    table.insert(buffers, target.buf)
  end
  require("crossagent.findings.undo").as_one(finding, buffers, function()
    for _, edit in ipairs(edits) do
      local buf = targets[edit.target].buf
      api.nvim_buf_set_lines(buf, edit.first - 1, edit.last, true, edit.lines)
      vim.bo[buf].buflisted = true
    end
  end)
  local has_ui = #api.nvim_list_uis() > 0
  host.call(
    "resolve",
    { cwd = finding.worktree, id = finding.id, state = "applied", has_ui = has_ui },
    function()
      local where = #buffers > 1 and (" in %d files"):format(#buffers) or ""
      notice.show(("applied%s; :wall saves, u undoes"):format(where))
    end
  )
end

--- Load each buffer that a fix changes.
---@param finding crossagent.Finding
---@return crossagent.Targets targets
---@return table arguments The host works out the edits from these.
local function load_buffers(finding)
  local targets = {}
  local arguments = { cwd = finding.worktree, id = finding.id, buffers = {} }
  for _, target in ipairs(finding.fix) do
    local buf = type(target) == "string" and vim.fn.bufadd(vim.fn.fnamemodify(target, ":.")) or target
    if api.nvim_buf_is_valid(buf) then
      vim.fn.bufload(buf)
      targets[target] = { buf = buf, tick = api.nvim_buf_get_changedtick(buf) }
      local text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
      table.insert(arguments.buffers, { target = target, text = text, encoding = vim.bo[buf].fileencoding })
      arguments.line = finding.in_place and findings.anchors:range(buf, finding.id) or nil
    end
  end
  return targets, arguments
end

--- Preview a finding's fix, and apply it once the user confirms.
---@param finding crossagent.Finding
---@param skip_preview boolean
function M.apply_to(finding, skip_preview)
  if finding.state ~= "open" then
    return notice.error(("This finding is %s. :PairReopen takes that back."):format(finding.state))
  elseif finding.other_branch then
    return notice.error(finding.other_branch.refusal)
  elseif not finding.fix then
    return notice.error("This finding has no suggestion. Edit the lines, or use :PairHand or :PairDismiss.")
  end
  local win = api.nvim_get_current_win()
  local targets, arguments = load_buffers(finding)
  local function apply(edits)
    if findings.is_list() then
      findings.go_to(finding, true)
    end
    apply_edits(finding, targets, edits)
  end
  host.call("fix", arguments, function(fix)
    if skip_preview then
      return apply(fix.edits)
    elseif api.nvim_get_current_win() ~= win then
      return
    end
    local function confirm(_, popup)
      popup:close()
      apply(fix.edits)
    end
    require("crossagent.findings.details").popup(
      finding,
      fix,
      { { "<CR>", "apply", confirm }, { "a", "apply", confirm, no_hint = true } }
    )
  end)
end

--- Apply the fix of the finding at the cursor.
---@param skip_preview boolean
function M.apply(skip_preview)
  local here = findings.here()
  local fixable = vim.tbl_filter(function(finding)
    return finding.fix ~= nil
  end, here)
  findings.choose(#fixable > 0 and fixable or { here[1] }, function(finding)
    M.apply_to(finding, skip_preview)
  end)
end

return M
