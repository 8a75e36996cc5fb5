--- Defines the keys of the review window.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local keys = require("crossagent.ui.keys")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("crossagent.review_keys")
local highlighted_buf ---@type integer? The buffer in which a finding's lines are highlighted.

local function clear_highlight()
  if highlighted_buf and api.nvim_buf_is_loaded(highlighted_buf) then
    api.nvim_buf_clear_namespace(highlighted_buf, namespace, 0, -1)
  end
  highlighted_buf = nil
end

--- Bring a finding's lines into view, and highlight them while the user stays in the review.
---@param finding crossagent.Finding
local function show_code(finding)
  clear_highlight()
  local code = findings.go_to(finding, true) and findings.on_screen(finding)
  if code and require("crossagent.review.text").is_loading(api.nvim_win_get_buf(code.win)) then
    api.nvim_create_autocmd("BufReadPost", {
      group = "crossagent",
      buffer = api.nvim_win_get_buf(code.win),
      once = true,
      callback = vim.schedule_wrap(function()
        if vim.bo.filetype == "crossagent" and (findings.here()[1] or {}).key == finding.key then
          show_code(finding)
        end
      end),
    })
  elseif code then
    highlighted_buf = api.nvim_win_get_buf(code.win)
    local lines = { end_row = code.last, hl_group = "CrossagentLines", hl_eol = true, strict = false }
    api.nvim_buf_set_extmark(highlighted_buf, namespace, code.first - 1, 0, lines)
  end
end

--- Return a function that goes to the next finding or the one before, and shows its code.
---@param direction 1|-1
---@return function
local function go_to_finding(direction)
  return function()
    local review = require("crossagent.review")
    local rows = review.rows()
    for number = vim.fn.line(".") + direction, direction > 0 and #rows or 1, direction do
      if rows[number].finding and rows[number].finding ~= rows[number - 1].finding then
        local id = rows[number].finding
        review.open_only(id)
        local first, last = require("crossagent.review.window").lines_of(review.rows(), id)
        local is_in_view = vim.fn.line("w0") <= first and last <= vim.fn.line("w$")
        vim.cmd(("normal! %dG0%s"):format(first, is_in_view and "" or "zt"))
        return show_code(findings.here()[1])
      end
    end
  end
end

--- Return a function that shows the round before or after.
---@param direction "earlier"|"later"
---@return function
local function go_to_round(direction)
  return function()
    local page = require("crossagent.review").visible_page()
    if not (page and page[direction]) then
      return notice.show(("there is no %s round"):format(direction))
    end
    host.subscribe({ review = { cwd = page.worktree, topic = page.topic, round = page[direction] } })
  end
end

--- Return a function that opens or closes the finding at the cursor, or all findings.
---@param all boolean
---@return function
local function toggle(all)
  return function()
    require("crossagent.review").toggle(all)
  end
end

local function go_to_text()
  require("crossagent.review").go_to_text()
end

local function go_to_code()
  findings.choose(findings.here(), findings.go_to)
end

local function reply()
  local page = require("crossagent.review").visible_page()
  keys.begin(page and page.topic and "PairReply topic=" .. keys.quoted(page.topic) or "PairDiscuss")()
end

local function cancel()
  local page = require("crossagent.review").visible_page()
  keys.begin("PairCancel " .. (page and page.id or ""))()
end

---@type crossagent.Key[]
local KEYS = {
  { "]]", "next", go_to_finding(1), help = "the next finding, with its code beside it" },
  { "[[", "previous", go_to_finding(-1), help = "the one before", no_hint = true },
  { "t", "text", go_to_text, help = "what the peer said besides, and back" },
  { "o", "open", toggle(false), help = "open or close it", no_hint = true },
  { "O", "open all", toggle(true), help = "open or close all findings", no_hint = true },
  { "<CR>", "code", go_to_code, help = "go to its code" },
  { "p", "preview", keys.run("PairShow"), help = "all of it in a popup", no_hint = true },
  { "a", "apply", keys.run("PairApply"), help = "preview its fix, and apply it" },
  { "d", "dismiss", keys.begin("PairDismiss"), help = "dismiss it, with a reason" },
  { "u", "reopen", keys.run("PairReopen"), help = "take back a dismissal or a fix", no_hint = true },
  { "A", "ask", keys.begin("PairAsk"), help = "ask its author" },
  { "H", "hand", keys.begin("PairHand"), help = "hand it, or those selected, to the driver", visual = true },
  {
    "c",
    "comment",
    keys.begin("PairComment"),
    help = "comment on the plan, or on its selected words",
    visual = true,
  },
  { "r", "reply", reply, help = "send the next round" },
  { "R", "retry", keys.run("PairRetry"), help = "send a failed request again" },
  { "C", "cancel", cancel, help = "give up a request that is under way" },
  { "[r", "earlier", go_to_round("earlier"), help = "the round before" },
  { "]r", "later", go_to_round("later"), help = "the round after" },
  { "q", "close", keys.run("bwipeout"), help = "close the window" },
}
table.insert(KEYS, {
  "g?",
  "keys",
  function()
    keys.list(KEYS)
  end,
  help = "this list",
})

--- Return the hints for the keys that are useful on this page.
---@param page crossagent.Page
---@param width integer
---@return crossagent.Line
function M.hints(page, width)
  local is_pending = page.status == "pending"
  local has_open = not is_pending
    and vim.iter(page.findings):any(function(finding)
      return finding.state == "open"
    end)
  local is_useful =
    { r = not is_pending, R = page.status == "failed", C = is_pending, q = true, ["g?"] = true }
  is_useful["[r"] = page.earlier ~= nil
  is_useful["]r"] = page.later ~= nil
  is_useful.c = page.is_plan == true and not page.other_branch
  if page.other_branch then
    is_useful.a = false
    is_useful.H = false
  end
  local hinted = vim.tbl_filter(function(key)
    return is_useful[key[1]] or (is_useful[key[1]] == nil and has_open)
  end, KEYS)
  return keys.hints(hinted, width)
end

--- Map the keys in the review's buffer.
---@param buf integer
function M.map(buf)
  api.nvim_create_autocmd({ "WinLeave", "BufWipeout" }, { buffer = buf, callback = clear_highlight })
  for _, key in ipairs(KEYS) do
    vim.keymap.set(
      key.visual and { "n", "x" } or "n",
      key[1],
      key[3],
      { buffer = buf, nowait = true, desc = key.help }
    )
  end
end

return M
