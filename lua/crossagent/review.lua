--- :PairReview
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local keys = require("crossagent.keys")
local notice = require("crossagent.notice")
local window = require("crossagent.review_window")

local api = vim.api

local M = {}

---@class crossagent.Row
---@field line crossagent.Line
---@field finding? string The id of the one that it belongs to.

---@class crossagent.Page See crossagent/editor/review_page.py. With no review, it has no id.
---@field id? string
---@field topic? string
---@field worktree string
---@field status? string
---@field started_at? number
---@field earlier? string
---@field later? string
---@field escalation? string
---@field latest_step? integer The row that tells what the peer is doing.
---@field changed? string[]
---@field title crossagent.Line
---@field rows crossagent.Row[]
---@field findings crossagent.Finding[]

local buf ---@type integer?
local page ---@type crossagent.Page?

--- The page, while its window is in this tab.
---@return crossagent.Page?
function M.on_show()
  return buf and vim.fn.bufwinid(buf) ~= -1 and page or nil
end

---@param first integer
---@param last integer
---@return crossagent.Finding[]
local function on_lines(first, last)
  local ids = {}
  for _, row in ipairs(vim.list_slice(page and page.rows or {}, first, last)) do
    ids[row.finding or ""] = true
  end
  return vim.tbl_filter(function(finding)
    return ids[finding.id]
  end, page and page.findings or {})
end

--- Go to the next finding, or the one before, and show its code beside it.
---@param by 1|-1
---@return function
local function step(by)
  return function()
    local rows = page and page.rows or {}
    for number = vim.fn.line(".") + by, by > 0 and #rows or 1, by do
      if rows[number].finding and rows[number].finding ~= rows[number - 1].finding then
        vim.cmd(("normal! %dG0zt"):format(number))
        return findings.go_to(on_lines(number, number)[1], true)
      end
    end
  end
end

---@param way "earlier"|"later"
---@return function
local function turn(way)
  return function()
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
  keys.begin(page and page.topic and "PairReply topic=" .. keys.quoted(page.topic) or "PairDiscuss")()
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
  { "R", "retry", keys.run("PairRetry"), help = "send a failed request again", quiet = true },
  { "[r", "earlier", turn("earlier"), help = "the round before", quiet = true },
  { "]r", "later", turn("later"), help = "the round after", quiet = true },
  { "q", "close", keys.run("quit"), help = "close the window", quiet = true },
}
table.insert(KEYS, {
  "g?",
  "keys",
  function()
    keys.list(KEYS)
  end,
  help = "this list",
})

---@return string
function M.title()
  if not page then
    return ""
  end
  local clock = page.status == "pending" and " " .. require("crossagent.text").clock(page.started_at) or ""
  local line = { { " ", "CrossagentMuted" }, page.title[1], { clock, "CrossagentBusy" } }
  local has_hints = vim.o.laststatus == 1 or vim.o.laststatus == 2
  local help = has_hints and "" or window.as_bar(keys.hints(KEYS, 0))
  return window.as_bar(line) .. window.as_bar(vim.list_slice(page.title, 2)) .. "%<%=" .. help
end

---@return string
function M.hints()
  return window.as_bar(keys.hints(KEYS, api.nvim_win_get_width(0)))
end

--- The agent that changed these files gave Neovim no cause to look.
---@param files string[]
local function reload(files)
  for _, each in ipairs(api.nvim_list_bufs()) do
    local name = vim.uv.fs_realpath(api.nvim_buf_get_name(each))
    if vim.list_contains(files, name) and vim.o.autoread and not vim.bo[each].modified then
      vim.cmd("silent! checktime " .. each)
    end
  end
end

---@param fresh crossagent.Page
function M.update(fresh)
  if not buf then
    return
  end
  local before = page
  page, vim.b[buf].crossagent_worktree = fresh, fresh.worktree
  window.draw(buf, fresh, before)
  if before and before.later and not fresh.later and before.topic == fresh.topic then
    host.follow({ review = { cwd = fresh.worktree, topic = fresh.topic } }) -- the next round is followed again
  end
  reload(fresh.changed or {})
  require("crossagent.escalations").review_changed()
  vim.cmd.redrawstatus({ bang = true })
end

--- The review is not worth keeping Neovim open for.
local function close_if_left_alone()
  local others = vim.tbl_filter(function(win)
    return api.nvim_win_get_buf(win) ~= buf and api.nvim_win_get_config(win).relative == ""
  end, api.nvim_tabpage_list_wins(0))
  if M.on_show() and vim.deep_equal(others, { api.nvim_get_current_win() }) then
    api.nvim_win_close(vim.fn.bufwinid(buf), true)
  end
end

---@return integer
local function create()
  local created = require("crossagent.scratch_buffer").create("review")
  findings.shown_in[created] = on_lines
  for _, key in ipairs(KEYS) do
    local options = { buffer = created, nowait = true, desc = key.help }
    vim.keymap.set(key.visual and { "n", "x" } or "n", key[1], key[3], options)
  end
  local group = api.nvim_create_augroup("crossagent.review", {})
  api.nvim_create_autocmd("QuitPre", { group = group, callback = close_if_left_alone })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = created,
    callback = function()
      buf, page, findings.shown_in[created] = nil, nil, nil
      host.follow({ review = false })
    end,
  })
  return created
end

---@param about crossagent.Shown
---@param mods string
---@param focus boolean
local function show(about, mods, focus)
  local from = api.nvim_get_current_win()
  host.call("page", about, function(first)
    local is_new = not buf
    buf = buf or create()
    local win = vim.fn.bufwinid(buf)
    if win == -1 then
      win = window.open(buf, mods)
    end
    if is_new then
      vim.bo[buf].filetype = "crossagent"
    end
    if not page or page.id ~= first.id then
      M.update(first)
    end
    host.follow({ review = about })
    if focus and api.nvim_get_current_win() == from then
      api.nvim_set_current_win(win)
    end
  end)
end

--- With no topic: the one on show, else whichever is the worktree's latest.
---@param topic? string
---@param mods string
function M.open(topic, mods)
  if topic or mods ~= "" or not M.on_show() or vim.fn.win_gotoid(vim.fn.bufwinid(buf)) == 0 then
    show({ cwd = require("crossagent.worktree").of(), topic = topic }, mods, true)
  end
end

--- Show the user's own review, unless they want it only on request. It takes no focus.
---@param about crossagent.Shown
function M.offer(about)
  local has_room = vim.fn.getcmdwintype() == ""
  if M.on_show() or (require("crossagent.config").get().open_review and has_room) then
    show(about, "", false)
  end
end

return M
