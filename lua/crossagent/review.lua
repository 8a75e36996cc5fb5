--- :PairReview
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local review_keys = require("crossagent.review_keys")
local window = require("crossagent.review_window")

local api = vim.api

local M = {}

---@class crossagent.Row
---@field line crossagent.Line
---@field finding? string The id of the one that it belongs to.
---@field source? string Once it is wrapped: how the row that it is a part of ends.

---@class crossagent.Page See crossagent/editor/review_page.py. With no review, it has no id.
---@field id? string
---@field topic? string
---@field worktree string
---@field status? string
---@field started_at? number
---@field earlier? string
---@field later? string
---@field escalation? crossagent.Escalation While it is open.
---@field latest_step? integer The row that tells what the peer is doing.
---@field changed? string[]
---@field title crossagent.Line
---@field rows crossagent.Row[]
---@field findings crossagent.Finding[]

local buf ---@type integer?
local page ---@type crossagent.Page?
local rows = {} ---@type crossagent.Row[] One for each line of the buffer.
local ended = {} ---@type table<string, boolean> By round, whether the window has shown its outcome.

--- The page, while its window is in this tab.
---@return crossagent.Page?
function M.on_show()
  return buf and vim.fn.bufwinid(buf) ~= -1 and page or nil
end

---@return crossagent.Row[]
function M.rows()
  return rows
end

---@param first integer
---@param last integer
---@return crossagent.Finding[]
local function on_lines(first, last)
  local ids = {}
  for _, row in ipairs(vim.list_slice(rows, first, last)) do
    ids[row.finding or ""] = true
  end
  return vim.tbl_filter(function(finding)
    return ids[finding.id]
  end, page and page.findings or {})
end

---@return string
function M.title()
  if not page then
    return ""
  end
  local clock = page.status == "pending" and " " .. require("crossagent.text").clock(page.started_at) or ""
  local verdict = window.badge({ page.title[1][1] .. clock, page.title[1][2] })
  -- A status line plugin puts its own in place of the hints.
  local has_hints = vim.list_contains({ 1, 2 }, vim.o.laststatus) and vim.wo.statusline == window.HINTS
  local help = has_hints and "" or window.as_bar(review_keys.hints(page, 0))
  return window.as_bar({ verdict, unpack(page.title, 2) }) .. "%<%=" .. help
end

---@return string
function M.hints()
  return window.as_bar(review_keys.hints(page or { findings = {} }, api.nvim_win_get_width(0)))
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
  local is_same = before
    and before.id == fresh.id
    and (before.status == "pending") == (fresh.status == "pending")
  page, vim.b[buf].crossagent_worktree = fresh, fresh.worktree
  rows = window.draw(buf, fresh, is_same and rows or nil)
  ended[fresh.id or ""] = fresh.status ~= "pending"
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
  review_keys.map(created)
  local group = api.nvim_create_augroup("crossagent.review", {})
  api.nvim_create_autocmd("QuitPre", { group = group, callback = close_if_left_alone })
  api.nvim_create_autocmd("WinResized", {
    group = group,
    callback = function()
      if page and vim.list_contains(vim.v.event.windows or {}, vim.fn.bufwinid(created)) then
        rows = window.draw(created, page, rows)
      end
    end,
  })
  api.nvim_create_autocmd({ "WinEnter", "WinLeave" }, {
    buffer = created,
    callback = function(event)
      vim.wo[0][0].cursorline = event.event == "WinEnter"
    end,
  })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = created,
    callback = function()
      buf, page, ended, findings.shown_in[created] = nil, nil, {}, nil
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
---@param outcome_of? string The round, if its end is the occasion.
function M.offer(about, outcome_of)
  local shown, has_room = M.on_show(), vim.fn.getcmdwintype() == ""
  if shown and ended[outcome_of] then
    return -- they have seen it, and may have turned to an earlier round since
  elseif shown and shown.worktree == about.cwd and shown.topic == about.topic and not shown.later then
    return host.follow({ review = about }) -- at once, as a late answer would undo a turn to an earlier round
  elseif shown or (require("crossagent.config").get().open_review and has_room) then
    show(about, "", false)
  end
end

return M
