--- Runs :PairShow, which shows all of a finding in a popup.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local keys = require("crossagent.ui.keys")

local api = vim.api

local M = {}

local WIDTH = 90

local refresh = function() end

--- Open a popup at a finding's lines. The commands take it as the finding at the cursor.
---@param finding crossagent.Finding
---@param content { title: crossagent.Line, rows: crossagent.StyledRow[] }
---@param own_keys crossagent.Key[]
---@return crossagent.Popup
function M.popup(finding, content, own_keys)
  if findings.is_list() then
    findings.go_to(finding, true)
  end
  local popup = require("crossagent.ui.popup").open({
    title = function()
      return content.title
    end,
    beside = findings.on_screen(finding),
    width = WIDTH,
    keys = own_keys,
    render = function(width)
      local lines = {}
      for _, row in ipairs(content.rows) do
        vim.list_extend(lines, require("crossagent.ui.text").flow(row.line, width))
      end
      return lines
    end,
  })
  vim.b[popup.buf].crossagent_worktree = finding.worktree
  findings.list_buffers[popup.buf] = function()
    return { finding }
  end
  api.nvim_create_autocmd("BufWipeout", {
    buffer = popup.buf,
    callback = function()
      findings.list_buffers[popup.buf] = nil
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
    require("crossagent.findings.apply").apply_to(finding, true)
  end
  local function reply()
    keys.begin(finding.comment_text and "PairReply" or "PairReply topic=" .. keys.quoted(finding.topic))()
  end
  local function edit(_, popup)
    popup:close()
    require("crossagent.findings.comment").edit_one(finding)
  end
  local is_open = finding.state == "open"
  return {
    { "a", "apply", apply, no_hint = not (is_open and finding.fix) },
    {
      "d",
      finding.comment_text and "take back" or "dismiss",
      keys.begin("PairDismiss"),
      no_hint = not is_open,
    },
    { "u", "reopen", keys.run("PairReopen"), no_hint = is_open },
    finding.comment_text and { "e", "edit", edit } or { "A", "ask", keys.begin("PairAsk") },
    { "H", "hand over", keys.begin("PairHand"), no_hint = not is_open or finding.other_branch ~= nil },
    { "r", "reply", reply, no_hint = finding.comment_text ~= nil },
    { "<CR>", "code", go_to_code },
  }
end

--- Show a finding, and keep its popup up to date.
---@param finding crossagent.Finding
function M.open(finding)
  local arguments = { cwd = finding.worktree, id = finding.id }
  local win = api.nvim_get_current_win()
  host.call("finding", arguments, function(content)
    if api.nvim_get_current_win() ~= win or api.nvim_get_mode().mode ~= "n" then
      return -- The user has moved on.
    end
    local popup = M.popup(content.finding, content, keys_for(content.finding))
    function refresh()
      if not popup:is_open() then
        return
      end
      host.call("finding", arguments, function(fresh)
        if fresh.finding.state ~= content.finding.state then
          return popup:close()
        end
        local has_changed = not vim.deep_equal(fresh.rows, content.rows)
        content.title = fresh.title
        content.rows = fresh.rows
        content.finding.fix = fresh.finding.fix -- An answer may bring one.
        content.finding.in_place = fresh.finding.in_place
        for index, key in ipairs(keys_for(content.finding)) do
          popup.options.keys[index].no_hint = key.no_hint
        end
        popup:draw()
        if has_changed and popup:is_open() then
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

--- Fetch the popup's finding again, as it may have changed.
function M.refresh()
  refresh()
end

return M
