--- Runs :PairReview, and holds the page that its window shows.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local review_keys = require("crossagent.review.keys")
local window = require("crossagent.review.window")

local api = vim.api

local M = {}

---@class crossagent.StyledRow
---@field line crossagent.Line
---@field finding? string The id of the finding that it belongs to.
---@field brief? crossagent.Line On a finding's first row, the one line that stands for it when it is closed.
---@field source? string After wrapping, the last piece of the row that it was cut from.

---@class crossagent.Page See crossagent/editor/review_page.py. With no review, it has no id.
---@field id? string
---@field topic? string
---@field worktree string
---@field status? string
---@field is_plan? boolean
---@field started_at? number
---@field earlier? string
---@field later? string
---@field escalation? crossagent.Escalation It is present while it is open.
---@field latest_step? integer The row that says what the peer is doing.
---@field text_row? integer The first row of what was said besides the findings.
---@field changed? string[]
---@field other_branch? string The review's branch, if that is not checked out.
---@field title crossagent.Line
---@field rows crossagent.StyledRow[]
---@field findings crossagent.Finding[]

local buf ---@type integer?
local page ---@type crossagent.Page?
local rows = {} ---@type crossagent.StyledRow[] There is one for each line of the buffer.
local text_line = 1
local opened = {} ---@type table<string, boolean> By id, the findings that the user has opened or closed.
local outcome_shown = {} ---@type table<string, boolean> By round, whether the window has shown its outcome.

--- Return the page, if its window is in this tab.
---@return crossagent.Page?
function M.visible_page()
  return buf and vim.fn.bufwinid(buf) ~= -1 and page or nil
end

---@return crossagent.StyledRow[]
function M.rows()
  return rows
end

--- Draw the page in the buffer.
---@param before? crossagent.StyledRow[] What the buffer has, if that is the same review.
local function draw(before)
  local layout = window.draw(buf, page, opened, before)
  rows = layout.rows
  text_line = layout.text_line
end

--- Show one finding in full, in place of those that were opened before.
---@param id string
function M.open_only(id)
  opened = { [id] = true }
  draw(rows)
end

--- Open the finding at the cursor or close it, or with `all` do so to every finding.
---@param all boolean
function M.toggle(all)
  local id = rows[vim.fn.line(".")].finding
  local chosen = vim.tbl_filter(function(finding)
    return all or finding.id == id
  end, page and page.findings or {})
  local is_any_closed = vim.iter(chosen):any(function(finding)
    local first, last = window.lines_of(rows, finding.id)
    return first == last
  end)
  for _, finding in ipairs(chosen) do
    opened[finding.id] = is_any_closed
  end
  draw(rows)
end

--- Go to what was said besides the findings, or from there back to the top.
function M.go_to_text()
  vim.cmd(("normal! %dG0zt"):format(vim.fn.line(".") == text_line and 1 or text_line))
end

--- Open the finding at the cursor if something new has been said on it, such as the answer to a question.
---@param before crossagent.Page
---@param fresh crossagent.Page
local function open_discussed(before, fresh)
  local discussions = {}
  for _, finding in ipairs(before.findings) do
    discussions[finding.id] = finding.discussion
  end
  local at_cursor = (rows[vim.fn.line(".", vim.fn.bufwinid(buf))] or {}).finding
  for _, finding in ipairs(fresh.findings) do
    if finding.id == at_cursor and not vim.deep_equal(discussions[finding.id], finding.discussion) then
      opened[finding.id] = true
    end
  end
end

--- Return the findings on these lines of the window.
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

--- Return the window bar.
---@return string
function M.title()
  if not page then
    return ""
  end
  local clock = page.status == "pending" and " " .. require("crossagent.ui.text").clock(page.started_at) or ""
  local verdict = window.badge({ page.title[1][1] .. clock, page.title[1][2] })
  -- A status line plugin puts its own in place of the hints.
  local has_hints = vim.list_contains({ 1, 2 }, vim.o.laststatus) and vim.wo.statusline == window.HINTS
  local help = has_hints and "" or window.as_bar(review_keys.hints(page, 0))
  return window.as_bar({ verdict, unpack(page.title, 2) }) .. "%<%=" .. help
end

--- Return the status line, which lists keys.
---@return string
function M.hints()
  return window.as_bar(review_keys.hints(page or { findings = {} }, api.nvim_win_get_width(0)))
end

--- Draw a page, if the window's buffer exists.
---@param fresh crossagent.Page
function M.update(fresh)
  if not buf then
    return
  end
  local before = page
  local is_same = before
    and before.id == fresh.id
    and (before.status == "pending") == (fresh.status == "pending")
    and not (fresh.escalation and not before.escalation) -- A card that comes later needs room and the view too.
  page = fresh
  vim.b[buf].crossagent_worktree = fresh.worktree
  if before and is_same then
    open_discussed(before, fresh)
  else
    opened = {}
  end
  draw(is_same and rows or nil)
  outcome_shown[fresh.id or ""] = fresh.status ~= "pending"
  if before and before.later and not fresh.later and before.topic == fresh.topic then
    host.subscribe({ review = { cwd = fresh.worktree, topic = fresh.topic } }) -- Follow the latest round again.
  end
  require("crossagent.ui.reload").files(fresh.changed or {})
  require("crossagent.escalations").review_changed()
  vim.cmd.redrawstatus({ bang = true })
end

--- Close the window if the user is quitting the only other one, so that it does not keep Neovim open.
local function close_if_left_alone()
  local others = vim.tbl_filter(function(win)
    return api.nvim_win_get_buf(win) ~= buf and api.nvim_win_get_config(win).relative == ""
  end, api.nvim_tabpage_list_wins(0))
  if M.visible_page() and vim.deep_equal(others, { api.nvim_get_current_win() }) then
    api.nvim_win_close(vim.fn.bufwinid(buf), true)
  end
end

---@return integer
local function create_buffer()
  local created = require("crossagent.ui.scratch_buffer").create("review")
  findings.list_buffers[created] = on_lines
  review_keys.map(created)
  local group = api.nvim_create_augroup("crossagent.review", {})
  api.nvim_create_autocmd("QuitPre", { group = group, callback = close_if_left_alone })
  api.nvim_create_autocmd("WinResized", {
    group = group,
    callback = function()
      if page and vim.list_contains(vim.v.event.windows or {}, vim.fn.bufwinid(created)) then
        draw(rows)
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
      buf = nil
      page = nil
      outcome_shown = {}
      findings.list_buffers[created] = nil
      host.subscribe({ review = false })
    end,
  })
  return created
end

--- Fetch a page, show it in the window, and keep it up to date.
---@param subject crossagent.WindowSubject
---@param mods string
---@param focus boolean
local function show(subject, mods, focus)
  local from = api.nvim_get_current_win()
  host.call("page", subject, function(first)
    local is_new = not buf
    buf = buf or create_buffer()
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
    host.subscribe({ review = subject })
    if focus and api.nvim_get_current_win() == from then
      api.nvim_set_current_win(win)
    end
  end)
end

--- Go to the review of a topic, else to the one that is visible, else to the worktree's latest.
---@param topic? string
---@param mods string
function M.open(topic, mods)
  if topic or mods ~= "" or not M.visible_page() or vim.fn.win_gotoid(vim.fn.bufwinid(buf)) == 0 then
    show({ cwd = require("crossagent.worktree").of(), topic = topic }, mods, true)
  end
end

--- Go to the review of a worktree's topic, or else to its latest one.
---@param subject crossagent.WindowSubject
function M.go_to(subject)
  show(subject, "", true)
end

--- Show the user's own review without taking the focus, unless `open_review` is off.
---@param subject crossagent.WindowSubject
---@param outcome_of? string The round that has just ended, if that is why it is offered.
function M.offer(subject, outcome_of)
  local visible = M.visible_page()
  local has_room = vim.fn.getcmdwintype() == ""
  if visible and outcome_shown[outcome_of] then
    return -- The user has seen it, and may have turned to an earlier round since.
  elseif
    visible
    and visible.worktree == subject.cwd
    and visible.topic == subject.topic
    and not visible.later
  then
    -- Asking for the page would be wrong here: a late answer would undo a turn to an earlier round.
    return host.subscribe({ review = subject })
  elseif visible or (require("crossagent.config").get().open_review and has_room) then
    show(subject, "", false)
  end
end

return M
