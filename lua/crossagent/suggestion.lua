--- :PairApply
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@param buf integer
---@param finding crossagent.Finding
---@return string[] lines
---@return integer? first
local function current(buf, finding)
  local first, last = findings.anchors:range(buf, finding.id)
  return first and api.nvim_buf_get_lines(buf, first - 1, last, false) or {}, first
end

---@param buf integer
---@param finding crossagent.Finding
---@param old string[]
---@param new string[]
local function replace(buf, finding, old, new)
  local lines, first = current(buf, finding)
  if not first or not vim.deep_equal(lines, old) then
    return notice.error("Those lines changed meanwhile. Run :PairApply again.")
  elseif not vim.bo[buf].modifiable then
    return notice.error("This buffer cannot be changed. Use :set modifiable first.")
  end
  api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- setting it ends the undo step, see :help undo-close-block
    api.nvim_buf_set_lines(buf, first - 1, first - 1 + #old, true, new)
    vim.go.undolevels = vim.go.undolevels
  end)
  host.call("resolve", { id = finding.id, state = "applied" }, function()
    notice.tell("applied; u undoes it")
  end)
end

---@param buf integer
---@param finding crossagent.Finding
---@param old string[]
---@param new string[]
local function preview(buf, finding, old, new)
  local popup = require("crossagent.popup").open({
    title = "Suggestion from " .. finding.author,
    below = select(2, findings.anchors:range(buf, finding.id)),
    keys = {
      {
        "<CR>",
        "apply",
        function(_, shown)
          shown:close()
          replace(buf, finding, old, new)
        end,
      },
    },
    render = function(width)
      local lines = {}
      for _, line in ipairs(require("crossagent.text").wrap(finding.message, width)) do
        table.insert(lines, { { line } })
      end
      table.insert(lines, {})
      for _, line in ipairs(old) do
        table.insert(lines, { { "- " .. line, "CrossagentRemoved" } })
      end
      for _, line in ipairs(new) do
        table.insert(lines, { { "+ " .. line, "CrossagentAdded" } })
      end
      return lines
    end,
  })
  vim.bo[popup.buf].tabstop = vim.bo[buf].tabstop
  vim.wo[popup.win][0].wrap = true -- nothing that would be applied may be out of sight
  popup:draw()
end

---@param at_once boolean Skip the preview.
function M.apply(at_once)
  local listed = require("crossagent.quickfix").at_cursor()
  if listed then
    return notice.error("Press Enter to go to the finding, then run :PairApply.")
  end
  local buf, here = api.nvim_get_current_buf(), findings.anchors:at_cursor()
  local suggesting = vim.tbl_filter(function(finding)
    return finding.suggestion ~= nil
  end, here)
  if #here > 0 and #suggesting == 0 then
    return notice.error("This finding has no suggestion. Edit the lines, or :PairDismiss it.")
  end
  findings.choose(suggesting, function(finding)
    local old = current(buf, finding)
    host.call(
      "replacement",
      { seen = finding.seen, suggestion = finding.suggestion, lines = old },
      function(new)
        if at_once then
          replace(buf, finding, old, new)
        elseif api.nvim_get_current_buf() == buf then
          preview(buf, finding, old, new)
        end
      end
    )
  end)
end

return M
