--- Open findings, as one quickfix list that stays up to date.
local findings = require("crossagent.findings")

local M = {}

local TITLE = "crossagent findings"
local TYPE = { error = "E", warning = "W", note = "N" }
local PER_STEP = 50

local list = 0 -- its id

---@return integer number Its place in the stack of lists; 0 when it is not there.
local function position()
  return list == 0 and 0 or vim.fn.getqflist({ id = list, nr = 0 }).nr
end

local function create()
  vim.fn.setqflist({}, " ", { title = TITLE, nr = "$" })
  list = vim.fn.getqflist({ id = 0 }).id
end

---@param finding crossagent.Finding
---@param buf integer? The loaded buffer that holds it.
---@return table
local function entry(finding, buf)
  local text = require("crossagent.diagnostics").describe(finding, finding.summary)
  local item = { text = text, type = TYPE[finding.severity], user_data = finding.key }
  if not (finding.file or buf) then
    item.text = finding.place == "" and text or ("%s (no such file or line) %s"):format(finding.place, text)
  elseif buf then
    item.bufnr, item.lnum = buf, findings.anchors:range(buf, finding.id) or finding.line
  else
    item.filename, item.lnum = vim.fn.fnamemodify(finding.file, ":."), finding.line
  end
  return item
end

--- Bring the list up to date. It is created unasked only when that displaces no list of the user's.
function M.refresh()
  if #findings.all > 0 and vim.fn.getqflist({ nr = "$" }).nr == 0 then
    create()
  end
  require("crossagent.in_steps").run("quickfix", function()
    if position() == 0 then
      return
    end
    local buffers = {}
    for _, buf in ipairs(findings.anchors:buffers()) do
      for _, finding in ipairs(findings.anchors:within(buf)) do
        buffers[finding] = buf
      end
    end
    local all, selected = findings.all, vim.fn.getqflist({ id = list, idx = 0 }).idx
    local window = vim.fn.getqflist({ winid = 0 }).winid
    local view = window ~= 0 and vim.api.nvim_win_call(window, vim.fn.winsaveview)
    for first = 1, math.max(#all, 1), PER_STEP do
      if first > 1 then
        coroutine.yield()
      end
      local items = vim.tbl_map(function(finding)
        local buf = buffers[finding]
        return entry(finding, buf and vim.api.nvim_buf_is_loaded(buf) and buf or nil)
      end, vim.list_slice(all, first, first + PER_STEP - 1))
      vim.fn.setqflist({}, first == 1 and "r" or "a", { id = list, items = items })
    end
    if selected > 1 then
      vim.fn.setqflist({}, "a", { id = list, idx = math.min(selected, #all) })
    end
    if view and vim.api.nvim_win_is_valid(window) then
      vim.api.nvim_win_call(window, function()
        vim.fn.winrestview(view)
      end)
    end
  end)
end

--- Make it the current list, for :cnext.
function M.select()
  if position() == 0 then
    create()
    M.refresh()
  end
  vim.cmd(("silent %dchistory"):format(position()))
end

function M.open()
  if #findings.all == 0 then
    return require("crossagent.notice").tell("no open findings")
  end
  M.select()
  vim.cmd("botright copen " .. math.max(3, math.min(#findings.all, 10)))
end

--- The findings on these lines, if the cursor is in this list.
---@param first integer
---@param last integer
---@return crossagent.Finding[]?
function M.on_lines(first, last)
  local shown = vim.fn.getqflist({ id = 0, winid = 0 })
  if shown.id ~= list or shown.winid ~= vim.api.nvim_get_current_win() then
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
