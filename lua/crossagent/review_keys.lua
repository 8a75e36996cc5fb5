--- The keys of the review window.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local keys = require("crossagent.keys")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("crossagent.review_keys")
local marked ---@type integer? The buffer in which a finding's lines stand out.

local function unmark()
  if marked and api.nvim_buf_is_loaded(marked) then
    api.nvim_buf_clear_namespace(marked, namespace, 0, -1)
  end
  marked = nil
end

--- Bring its lines into view, and make them stand out while the user stays in the review.
---@param finding crossagent.Finding
local function show_code(finding)
  unmark()
  local at = findings.go_to(finding, true) and findings.on_screen(finding)
  if at then
    marked = api.nvim_win_get_buf(at.win)
    local lines = { end_row = at.last, hl_group = "CrossagentLines", hl_eol = true, strict = false }
    api.nvim_buf_set_extmark(marked, namespace, at.first - 1, 0, lines)
  end
end

--- Go to the next finding, or the one before, and show its code beside it.
---@param by 1|-1
---@return function
local function step(by)
  return function()
    local rows = require("crossagent.review").rows()
    for number = vim.fn.line(".") + by, by > 0 and #rows or 1, by do
      if rows[number].finding and rows[number].finding ~= rows[number - 1].finding then
        local _, last = require("crossagent.review_window").lines_of(rows, rows[number].finding)
        local is_in_view = vim.fn.line("w0") <= number and last <= vim.fn.line("w$")
        vim.cmd(("normal! %dG0%s"):format(number, is_in_view and "" or "zt"))
        return show_code(findings.here()[1])
      end
    end
  end
end

---@param way "earlier"|"later"
---@return function
local function turn(way)
  return function()
    local page = require("crossagent.review").on_show()
    if not (page and page[way]) then
      return notice.tell(("there is no %s round"):format(way))
    end
    host.follow({ review = { cwd = page.worktree, topic = page.topic, round = page[way] } })
  end
end

local function go_to_code()
  findings.choose(findings.here(), findings.go_to)
end

local function reply()
  local page = require("crossagent.review").on_show()
  keys.begin(page and page.topic and "PairReply topic=" .. keys.quoted(page.topic) or "PairDiscuss")()
end

local function cancel()
  local page = require("crossagent.review").on_show()
  keys.begin("PairCancel " .. (page and page.id or ""))()
end

---@type crossagent.Key[]
local KEYS = {
  { "]]", "next", step(1), help = "the next finding, with its code beside it" },
  { "[[", "previous", step(-1), help = "the one before", quiet = true },
  { "<CR>", "code", go_to_code, help = "go to its code" },
  { "p", "preview", keys.run("PairShow"), help = "all of it in a popup", quiet = true },
  { "a", "apply", keys.run("PairApply"), help = "preview its fix, and apply it" },
  { "d", "dismiss", keys.begin("PairDismiss"), help = "dismiss it, with a reason" },
  { "u", "reopen", keys.run("PairReopen"), help = "take back a dismissal or a fix", quiet = true },
  { "A", "ask", keys.begin("PairAsk"), help = "ask its author" },
  { "H", "hand", keys.begin("PairHand"), help = "hand it, or those selected, to the driver", visual = true },
  { "r", "reply", reply, help = "send the next round" },
  { "R", "retry", keys.run("PairRetry"), help = "send a failed request again" },
  { "C", "cancel", cancel, help = "give up a request that is under way" },
  { "[r", "earlier", turn("earlier"), help = "the round before" },
  { "]r", "later", turn("later"), help = "the round after" },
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

--- Of the keys that have a use on this page.
---@param page crossagent.Page
---@param width integer
---@return crossagent.Line
function M.hints(page, width)
  local is_pending = page.status == "pending"
  local has_open = not is_pending
    and vim.iter(page.findings):any(function(finding)
      return finding.state == "open"
    end)
  local of_use = { r = not is_pending, R = page.status == "failed", C = is_pending, q = true, ["g?"] = true }
  of_use["[r"], of_use["]r"] = page.earlier ~= nil, page.later ~= nil
  local hinted = vim.tbl_filter(function(key)
    return of_use[key[1]] or (of_use[key[1]] == nil and has_open)
  end, KEYS)
  return keys.hints(hinted, width)
end

---@param buf integer
function M.map(buf)
  api.nvim_create_autocmd({ "WinLeave", "BufWipeout" }, { buffer = buf, callback = unmark })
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
