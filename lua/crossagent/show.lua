--- :PairShow
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local keys = require("crossagent.keys")

local api = vim.api

local M = {}

local WIDTH = 90

local refresh = function() end

--- A popup about a finding: at its lines, and known to the commands.
---@param finding crossagent.Finding
---@param shown { title: crossagent.Line, rows: crossagent.Row[] }
---@param own_keys crossagent.Key[]
---@return crossagent.Popup
function M.popup(finding, shown, own_keys)
  if findings.is_list() then
    findings.go_to(finding, true)
  end
  local popup = require("crossagent.popup").open({
    title = function()
      return shown.title
    end,
    beside = findings.on_screen(finding),
    width = WIDTH,
    keys = own_keys,
    render = function(width)
      local lines = {}
      for _, row in ipairs(shown.rows) do
        vim.list_extend(lines, require("crossagent.text").flow(row.line, width))
      end
      return lines
    end,
  })
  vim.b[popup.buf].crossagent_worktree = finding.worktree
  findings.shown_in[popup.buf] = function()
    return { finding }
  end
  api.nvim_create_autocmd("BufWipeout", {
    buffer = popup.buf,
    callback = function()
      findings.shown_in[popup.buf] = nil
    end,
  })
  return popup
end

---@param finding crossagent.Finding
---@return crossagent.Key[]
local function keys_for(finding)
  local function go_to_code(_, popup)
    popup:close()
    findings.go_to(finding)
  end
  local function apply(_, popup)
    popup:close()
    require("crossagent.suggestion").apply_to(finding, true)
  end
  local function reply()
    keys.begin(("PairReply topic=%s"):format(keys.quoted(finding.topic)))()
  end
  local is_open = finding.state == "open"
  return {
    { "a", "apply", apply, quiet = not (is_open and finding.fix) },
    { "d", "dismiss", keys.begin("PairDismiss"), quiet = not is_open },
    { "u", "reopen", keys.run("PairReopen"), quiet = is_open },
    { "A", "ask", keys.begin("PairAsk") },
    { "H", "hand over", keys.begin("PairHand"), quiet = not is_open },
    { "r", "reply", reply },
    { "<CR>", "code", go_to_code },
  }
end

---@param finding crossagent.Finding
function M.open(finding)
  local about, win = { cwd = finding.worktree, id = finding.id }, api.nvim_get_current_win()
  host.call("finding", about, function(shown)
    if api.nvim_get_current_win() ~= win or api.nvim_get_mode().mode ~= "n" then
      return -- the user has moved on
    end
    local popup = M.popup(shown.finding, shown, keys_for(shown.finding))
    function refresh()
      if not popup:is_open() then
        return
      end
      host.call("finding", about, function(fresh)
        if fresh.finding.state ~= shown.finding.state then
          return popup:close()
        end
        local has_news = not vim.deep_equal(fresh.rows, shown.rows)
        shown.title, shown.rows = fresh.title, fresh.rows
        popup:draw()
        if has_news and popup:is_open() then
          api.nvim_win_call(popup.win, function()
            vim.cmd("keepjumps normal! Gzb")
          end)
        end
      end, function()
        popup:close()
      end)
    end
    refresh()
  end)
end

--- Call when a finding may have changed.
function M.refresh()
  refresh()
end

return M
