--- Runs :PairStatus, which shows what waits for the user in each worktree of the repository.
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")
local text = require("crossagent.ui.text")

local api = vim.api

local M = {}

---@class crossagent.OverviewEntry Something that waits for the user, or an agent at work.
---@field kind "escalation"|"dialog"|"review"|"approve"|"worker"
---@field text string
---@field id? string
---@field topic? string
---@field pane? string
---@field files? string[]
---@field base? string The range of commits in which those files changed.

---@class crossagent.OverviewSection
---@field worktree string
---@field missing boolean
---@field branch string
---@field folder string
---@field entries crossagent.OverviewEntry[]
---@field facts string[]
---@field warnings string[]

---@class crossagent.Overview See crossagent/editor/status_page.py.
---@field title string
---@field worktrees crossagent.OverviewSection[]

---@class crossagent.OverviewItem What one line of the popup is about.
---@field key string It stays the same from one refresh to the next.
---@field section crossagent.OverviewSection
---@field entry? crossagent.OverviewEntry

local MIN_REFRESH_MS = 2000
local REST_FACTOR = 10 -- A refresh runs git in every worktree, so it may take only a tenth of the time.

--- Join phrases into as few lines as fit, and break no phrase that fits on a line.
---@param phrases string[]
---@param width integer
---@return string[]
local function join_phrases(phrases, width)
  local lines = {}
  for _, phrase in ipairs(phrases) do
    local joined = #lines > 0 and lines[#lines] .. " · " .. phrase
    if joined and api.nvim_strwidth(joined) <= width then
      lines[#lines] = joined
    else
      vim.list_extend(lines, text.wrap(phrase, width))
    end
  end
  return lines
end

--- Return a worktree's heading. A folder that is too long loses its start, as the end is what differs.
---@param section crossagent.OverviewSection
---@param width integer
---@return crossagent.Line
local function heading(section, width)
  local branch = text.fit(section.branch, width)
  local room = width - api.nvim_strwidth(branch) - 2
  local folder = section.folder
  if api.nvim_strwidth(folder) > room then
    folder = room > 1 and text.fit("…/" .. vim.fs.basename(folder), room) or ""
  end
  return { { branch, "CrossagentTitle" }, { "  " }, { folder, "CrossagentPlace" } }
end

--- Return the popup's lines, and the item that each line belongs to.
---@param overview crossagent.Overview
---@param width integer
---@return crossagent.Line[], table<integer, crossagent.OverviewItem>
local function render(overview, width)
  local lines = {}
  local items = {}
  local function add(line, item)
    table.insert(lines, line)
    items[#lines] = item
  end
  local function add_marked(mark, words, group, item)
    for _, row in ipairs(text.wrap(text.fit(words, 2 * width - 20), width - 4)) do
      add({ { "  " .. mark .. " ", group }, { row } }, item)
      mark = " "
    end
  end
  for index, section in ipairs(overview.worktrees) do
    local whole = { key = section.worktree, section = section }
    if index > 1 then
      add({})
    end
    add(heading(section, width), whole)
    for _, entry in ipairs(section.entries) do
      local key = table.concat({ section.worktree, entry.kind, entry.id or "", entry.pane or "" }, " ")
      local item = { key = key, section = section, entry = entry }
      if entry.kind == "worker" then
        add_marked("▸", entry.text, "CrossagentBusy", item)
      else
        add_marked("!", entry.text, "CrossagentBlocked", item)
      end
    end
    for _, row in ipairs(join_phrases(section.facts, width - 2)) do
      add({ { "  " .. row, "CrossagentMuted" } }, whole)
    end
    for _, warning in ipairs(section.warnings) do
      add_marked("?", warning, "CrossagentError", whole)
    end
  end
  return lines, items
end

--- Go to the tab page whose folder is this worktree, or open one.
---@param worktree string
local function go_to_worktree(worktree)
  for _, tab in ipairs({ api.nvim_get_current_tabpage(), unpack(api.nvim_list_tabpages()) }) do
    if vim.uv.fs_realpath(vim.fn.getcwd(-1, api.nvim_tabpage_get_number(tab))) == worktree then
      return api.nvim_set_current_tabpage(tab)
    end
  end
  vim.cmd.tabnew()
  vim.cmd("tcd " .. vim.fn.fnameescape(worktree))
end

--- Wrap an action on a worktree's files, so that it closes the popup first and refuses a missing worktree.
---@param action fun(worktree: string, entry: crossagent.OverviewEntry?)
---@return fun(item: crossagent.OverviewItem?, popup: crossagent.Popup)
local function in_worktree(action)
  return function(item, popup)
    if item and item.section.missing then
      notice.show("the folder of this worktree is gone")
    elseif item then
      popup:close()
      notice.guard(action, item.section.worktree, item.entry)
    end
  end
end

local open_worktree = in_worktree(function(worktree)
  go_to_worktree(worktree)
  notice.show("now in " .. vim.fn.fnamemodify(worktree, ":~"))
end)

local open_review = in_worktree(function(worktree, entry)
  require("crossagent.review").go_to({ cwd = worktree, topic = entry and entry.topic })
end)

local open_unapproved = in_worktree(function(worktree, entry)
  go_to_worktree(worktree)
  if require("crossagent.ui.jump").to(worktree .. "/" .. entry.files[1], 1) then
    local commits = entry.base and "diff=" .. entry.base .. " " or ""
    notice.show(":PairApprove " .. commits .. "% vouches for this file")
  end
end)

--- Go to what a line is about: the escalation's card, the review, the pane, the file, or else the worktree.
---@param item? crossagent.OverviewItem
---@param popup crossagent.Popup
local function open_item(item, popup)
  local entry = item and item.entry or {}
  if entry.kind == "escalation" then
    popup:close()
    require("crossagent.escalations").list({ id = entry.id, worktree = item.section.worktree })
  elseif entry.kind == "approve" then
    open_unapproved(item, popup)
  elseif entry.topic then
    open_review(item, popup)
  elseif entry.pane then
    popup:close()
    host.call("focus_pane", { pane = entry.pane })
  else
    open_worktree(item, popup)
  end
end

--- Open the popup at once, fill it when the host has answered, and refresh it until it is closed.
function M.open()
  local cwd = require("crossagent.worktree").of()
  local overview ---@type crossagent.Overview?
  local popup = require("crossagent.ui.popup").open({
    title = function()
      return { { overview and overview.title or "Status", "FloatTitle" } }
    end,
    keys = {
      { "<CR>", "go to it", open_item },
      { "v", "review", open_review },
      { "t", "worktree in a tab", open_worktree },
    },
    render = function(width)
      if not overview then
        return { { { "Looking at the worktrees…", "CrossagentMuted" } } }
      end
      return render(overview, width)
    end,
  })
  vim.wo[popup.win][0].cursorline = true

  --- Draw a new overview. The cursor stays on its item, and starts on the first entry.
  ---@param fresh crossagent.Overview
  local function show(fresh)
    local is_first = not overview
    local before = popup:item()
    overview = fresh
    popup:draw()
    if is_first and #fresh.worktrees > 0 and #fresh.worktrees[1].entries > 0 then
      api.nvim_win_set_cursor(popup.win, { 2, 0 })
    elseif before and (popup:item() or {}).key ~= before.key then
      popup:select(function(item)
        return item.key == before.key
      end)
    end
  end

  local function refresh()
    if not popup:is_open() then
      return
    end
    local asked_at = vim.uv.now()
    local was_ready = host.ready() -- If not, most of the time goes to starting the host.
    host.call("status", { cwd = cwd }, function(fresh)
      if popup:is_open() then
        show(fresh)
        local rest_ms = was_ready and REST_FACTOR * (vim.uv.now() - asked_at) or 0
        vim.defer_fn(refresh, math.max(MIN_REFRESH_MS, rest_ms))
      end
    end, function(failure)
      popup:close()
      host.report(failure)
    end)
  end
  refresh()
end

return M
