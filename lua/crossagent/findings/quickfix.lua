--- Keeps the open findings in one quickfix list.
local findings = require("crossagent.findings")

local M = {}

local TITLE = "crossagent findings"
local TYPE = { error = "E", warning = "W", note = "N" }

local list_id = 0

--- Return the list's number in the stack of quickfix lists, or 0 if it is not there.
---@return integer number
local function stack_number()
  return list_id == 0 and 0 or vim.fn.getqflist({ id = list_id, nr = 0 }).nr
end

local function create()
  vim.fn.setqflist({}, " ", { title = TITLE, nr = "$" })
  list_id = vim.fn.getqflist({ id = 0 }).id
end

--- Return a finding's quickfix item.
---@param finding crossagent.Finding
---@param buf integer? The loaded buffer that holds it.
---@return table
local function entry(finding, buf)
  local text = require("crossagent.findings.diagnostics").describe(finding, finding.summary)
  local item = { text = text, type = TYPE[finding.severity], user_data = finding.key }
  if not (finding.file or buf) then
    item.text = finding.location == "" and text
      or ("%s (no such file or line) %s"):format(finding.location, text)
  elseif buf then
    item.bufnr = buf
    item.lnum = findings.anchors:range(buf, finding.id) or finding.line
  else
    item.filename = vim.fn.fnamemodify(finding.file, ":.")
    item.lnum = finding.line
  end
  item.module = finding.other_branch and finding.file and finding.other_branch.label
  return item
end

--- Bring the list up to date. It is created unasked only when that displaces no list of the user's.
function M.refresh()
  if #findings.all > 0 and vim.fn.getqflist({ nr = "$" }).nr == 0 then
    create()
  end
  require("crossagent.ui.coalesce").run("quickfix", function()
    if stack_number() == 0 then
      return
    end
    local buffers = {}
    for _, buf in ipairs(findings.anchors:buffers()) do
      for _, finding in ipairs(findings.anchors:within(buf)) do
        buffers[finding] = buf
      end
    end
    local all = findings.all
    local selected = vim.fn.getqflist({ id = list_id, idx = 0 }).idx
    local window = vim.fn.getqflist({ winid = 0 }).winid
    local view = window ~= 0 and vim.api.nvim_win_call(window, vim.fn.winsaveview)
    local items = vim.tbl_map(function(finding)
      return entry(finding, buffers[finding])
    end, all)
    vim.fn.setqflist({}, "r", { id = list_id, items = items })
    if selected > 1 then
      vim.fn.setqflist({}, "a", { id = list_id, idx = math.min(selected, #all) })
    end
    if view then
      vim.api.nvim_win_call(window, function()
        vim.fn.winrestview(view)
      end)
    end
  end)
end

--- Make the findings the current list, for :cnext.
function M.select()
  if stack_number() == 0 then
    create()
    M.refresh()
  end
  vim.cmd(("silent %dchistory"):format(stack_number()))
end

function M.open()
  if #findings.all == 0 then
    return require("crossagent.ui.notice").show("no open findings")
  end
  M.select()
  vim.cmd("botright copen " .. math.max(3, math.min(#findings.all, 10)))
end

--- Return the findings on these lines, or nil unless the cursor is in this list.
---@param first integer
---@param last integer
---@return crossagent.Finding[]?
function M.on_lines(first, last)
  local current = vim.fn.getqflist({ id = 0, winid = 0 })
  if current.id ~= list_id or current.winid ~= vim.api.nvim_get_current_win() then
    return nil
  end
  local found = {}
  for line = first, last do
    local item = vim.fn.getqflist({ idx = line, items = 0 }).items[1]
    found[#found + 1] = item and findings.by_key[item.user_data]
  end
  return found
end

return M
