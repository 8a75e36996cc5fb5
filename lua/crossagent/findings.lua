--- Open findings, as diagnostics.
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@class crossagent.Finding: crossagent.Spot
---@field path string As the peer wrote it.
---@field severity "error"|"warning"|"note"
---@field message string
---@field author string
---@field suggestion? string

-- vim.diagnostic.set() draws a whole namespace in one go, so a crowded buffer is spread over several.
local PER_NAMESPACE = 50
local SEVERITY = { error = "ERROR", warning = "WARN", note = "INFO" }

M.all = {} ---@type crossagent.Finding[]

local namespaces = {} ---@type integer[]

---@param index integer
---@return integer
local function namespace(index)
  namespaces[index] = namespaces[index]
    or api.nvim_create_namespace("crossagent" .. (index > 1 and index or ""))
  local global = vim.diagnostic.config() or {}
  -- Since 0.11 Neovim shows no message by default, and a review would be only signs.
  if not global.virtual_text and not global.virtual_lines then
    vim.diagnostic.config(
      { virtual_text = require("crossagent.config").get().virtual_text },
      namespaces[index]
    )
  end
  return namespaces[index]
end

--- The message, with who said it and whether :PairApply has something to take.
---@param finding crossagent.Finding
---@return string
function M.describe(finding)
  return ("%s (%s%s)"):format(finding.message, finding.author, finding.suggestion and ", :PairApply" or "")
end

---@param buf integer
---@param finding crossagent.Finding
---@return vim.Diagnostic?
local function diagnostic(buf, finding)
  local first, last = M.anchors:range(buf, finding.id)
  if not first or first > api.nvim_buf_line_count(buf) then
    return
  end
  local lines = api.nvim_buf_get_lines(buf, first - 1, last, false)
  return {
    lnum = first - 1,
    col = #lines[1]:match("^%s*"),
    end_lnum = first + #lines - 2,
    end_col = #lines[#lines],
    severity = vim.diagnostic.severity[SEVERITY[finding.severity]],
    message = M.describe(finding),
    source = "crossagent",
    user_data = { id = finding.id },
  }
end

---@param buf integer
local function draw(buf)
  require("crossagent.in_steps").run("findings" .. buf, function()
    local findings = api.nvim_buf_is_loaded(buf) and M.anchors:within(buf) or {}
    for index = 1, math.max(#namespaces, math.ceil(#findings / PER_NAMESPACE)) do
      if not api.nvim_buf_is_loaded(buf) then
        return
      end
      local diagnostics = {}
      for at = (index - 1) * PER_NAMESPACE + 1, math.min(#findings, index * PER_NAMESPACE) do
        diagnostics[#diagnostics + 1] = diagnostic(buf, findings[at])
      end
      vim.diagnostic.set(namespaces[index] or namespace(index), buf, diagnostics)
      coroutine.yield()
    end
    require("crossagent.quickfix").refresh()
  end)
end

M.anchors = require("crossagent.anchors").new("findings", draw)

api.nvim_create_autocmd("BufUnload", { -- Neovim keeps an unloaded buffer's diagnostics
  group = "crossagent",
  callback = function(event)
    for _, each in ipairs(namespaces) do
      vim.diagnostic.reset(each, event.buf)
    end
  end,
})

---@param findings crossagent.Finding[]
function M.update(findings)
  M.all = findings
  M.anchors:set(findings)
  require("crossagent.quickfix").refresh()
end

--- Pass on the one of `findings` that the user means.
---@param findings crossagent.Finding[]
---@param chosen fun(finding: crossagent.Finding)
function M.choose(findings, chosen)
  if #findings == 0 then
    return notice.error("No finding at the cursor. :PairFindings lists them.")
  elseif #findings == 1 then
    return chosen(findings[1])
  end
  vim.ui.select(findings, { prompt = "Which finding?", format_item = M.describe }, function(finding)
    if finding then
      chosen(finding)
    end
  end)
end

---@param reason string
function M.dismiss(reason)
  M.choose(require("crossagent.quickfix").at_cursor() or M.anchors:at_cursor(), function(finding)
    host.call("resolve", { id = finding.id, state = "dismissed", reason = reason }, function()
      notice.tell("dismissed; the peer hears of it in the next round")
    end)
  end)
end

return M
