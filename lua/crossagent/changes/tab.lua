--- Opens and closes the tab page of :PairChanges, and leaves the user's windows and options as they were.
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

---@class crossagent.ChangesTab
---@field page integer
---@field cwd string
---@field list integer The window of the list.
---@field old integer The window of the old side.
---@field live integer The window of the file.
---@field origin integer The window that the user came from.
---@field diffopt? string The user's own, while ours is in force.
---@field lent? { buf: integer, options: table<string, any> } The live window's buffer and its own options.
---@field loaded table<integer, true> The buffers that were made only to be shown here.
---@field sides? string It names the contents that the diff has.
---@field is_loading? boolean
---@field is_crowded? boolean

local MIN_LIST_HEIGHT = 7
local MAX_LIST_HEIGHT = 14
local SPARE_ROWS = 2 -- The other side of the diff may wrap more of its lines.

-- With 'wrap', no part of a line is approved unseen.
local DIFF_OPTIONS = {
  wrap = true,
  breakindent = true,
  foldcolumn = "0",
  signcolumn = "yes",
  number = true,
  numberwidth = 3,
  winhighlight = "DiffDelete:NonText",
}
local OLD_SIDE_COLOURS = "DiffAdd:DiffDelete,DiffDelete:NonText" -- Neovim would show removed lines as added.
local LIST_OPTIONS = {
  colorcolumn = "",
  cursorline = true,
  cursorlineopt = "line",
  foldcolumn = "0",
  foldenable = false,
  list = false,
  number = false,
  relativenumber = false,
  scrolloff = 0,
  signcolumn = "no",
  spell = false,
  statuscolumn = "",
  statusline = "%{%v:lua.require'crossagent.changes.keys'.hints()%}",
  winbar = " Changes",
  winfixbuf = true,
  winfixheight = true,
  winhighlight = "StatusLine:WinBarNC,StatusLineNC:WinBarNC",
  wrap = false,
}

--- Have Neovim compare as the gate does. It must not hide a change of white space or of case.
---@param tab crossagent.ChangesTab
local function use_our_diffopt(tab)
  tab.diffopt = tab.diffopt or vim.o.diffopt
  local kept = vim.tbl_filter(function(item)
    return item:match("^context:") or item:match("^inline:") or item:match("^linematch:")
  end, vim.split(tab.diffopt, ","))
  vim.o.diffopt = table.concat({ "internal", "filler", "algorithm:histogram", unpack(kept) }, ",")
end

---@param tab crossagent.ChangesTab
local function restore_diffopt(tab)
  vim.o.diffopt = tab.diffopt or vim.o.diffopt
  tab.diffopt = nil
end

--- Take the live window out of diff mode. Neovim would give its options to the buffer's next window.
---@param tab crossagent.ChangesTab
function M.release(tab)
  local lent = tab.lent
  tab.lent = nil
  tab.sides = nil
  if not lent or not api.nvim_win_is_valid(tab.live) then
    return
  end
  require("crossagent.changes.diff").remove_signs(lent.buf)
  api.nvim_win_call(tab.live, function()
    vim.cmd("diffoff!")
    for name, value in pairs(api.nvim_get_current_buf() == lent.buf and lent.options or {}) do
      vim.wo[0][0][name] = value
    end
  end)
end

--- Put the two sides into diff mode.
---@param tab crossagent.ChangesTab
function M.compare(tab)
  tab.lent = { buf = api.nvim_win_get_buf(tab.live), options = {} }
  for name in pairs(DIFF_OPTIONS) do
    tab.lent.options[name] = vim.wo[tab.live][name]
  end
  for _, win in ipairs({ tab.old, tab.live }) do
    api.nvim_win_call(win, function()
      vim.cmd.diffthis()
      for name, value in pairs(DIFF_OPTIONS) do
        vim.wo[0][0][name] = value
      end
    end)
  end
  vim.wo[tab.old][0].winhighlight = OLD_SIDE_COLOURS
end

--- Create a read-only buffer that has the keys of the list and belongs to its worktree.
---@param cwd string
---@param is_list? boolean
---@return integer buf
function M.scratch(cwd, is_list)
  local buf = scratch_buffer.create()
  vim.b[buf].crossagent_worktree = cwd
  vim.b[buf].crossagent_changes = true
  require("crossagent.changes.keys").map(buf, is_list)
  return buf
end

--- Fill one side of the diff with text, and scroll the other to the same place.
---
--- Neovim does that after a Normal mode command in a window other than that of the last. :syncbind would
--- type a CTRL-O into whichever window is current.
---@param tab crossagent.ChangesTab
---@param leader integer
function M.align(tab, leader)
  require("crossagent.ui.scrolling").fill(leader, SPARE_ROWS)
  local view = api.nvim_win_call(leader, vim.fn.winsaveview)
  api.nvim_win_call(leader == tab.old and tab.live or tab.old, function()
    vim.cmd("normal! zv")
  end)
  api.nvim_win_call(leader, function()
    vim.fn.winrestview(view)
    vim.cmd("normal! zv")
  end)
end

--- Set the list's height. It gives way to a further window under the diff, such as a comment's.
---@param tab crossagent.ChangesTab
local function fit_list(tab)
  if api.nvim_get_current_tabpage() ~= tab.page or not api.nvim_win_is_valid(tab.list) then
    return
  end
  local _, rows = unpack(vim.fn.winlayout())
  local height = math.max(MIN_LIST_HEIGHT, math.min(MAX_LIST_HEIGHT, math.floor(vim.o.lines * 0.3)))
  local is_crowded = type(rows) == "table" and #rows > 2
  if is_crowded ~= tab.is_crowded then -- Else the user's own height stays.
    tab.is_crowded = is_crowded
    api.nvim_win_set_height(tab.list, is_crowded and math.floor(height / 2) or height + 1)
    require("crossagent.ui.scrolling").fill(tab.list)
    if tab.lent then
      M.align(tab, tab.live)
    end
  end
end

--- Open the tab page: the list over the old side and the live one.
---@param cwd string
---@param on_close fun() It is called if the user closes one of its windows.
---@return crossagent.ChangesTab
function M.open(cwd, on_close)
  local tab = { cwd = cwd, origin = api.nvim_get_current_win(), loaded = {} }
  vim.cmd("tab sbuffer " .. M.scratch(cwd))
  tab.page = api.nvim_get_current_tabpage()
  tab.live = api.nvim_get_current_win()
  local buf = M.scratch(cwd, true)
  local has_room, problem = pcall(function()
    tab.old = api.nvim_open_win(M.scratch(cwd), false, { split = "left", win = tab.live })
    tab.list = api.nvim_open_win(buf, true, { split = "above", win = -1 })
  end)
  if not has_room then
    vim.cmd.tabclose()
    error(problem, 0)
  end
  scratch_buffer.name(buf, "changes")
  scratch_buffer.write(buf, { " Reading the change…" })
  for name, value in pairs(LIST_OPTIONS) do
    vim.wo[tab.list][0][name] = value
  end
  vim.bo[buf].filetype = "crossagent-changes"
  use_our_diffopt(tab)
  fit_list(tab)

  local group = api.nvim_create_augroup("crossagent.changes.tab", {})
  api.nvim_create_autocmd({ "TabEnter", "TabLeave" }, {
    group = group,
    callback = function(event)
      if api.nvim_get_current_tabpage() == tab.page then
        (event.event == "TabEnter" and use_our_diffopt or restore_diffopt)(tab)
      end
    end,
  })
  api.nvim_create_autocmd({ "WinNew", "WinClosed" }, {
    group = group,
    callback = vim.schedule_wrap(function()
      fit_list(tab)
    end),
  })
  api.nvim_create_autocmd("WinClosed", {
    group = group,
    pattern = { tostring(tab.list), tostring(tab.old), tostring(tab.live) },
    callback = function()
      M.release(tab)
      vim.schedule(on_close)
    end,
  })
  return tab
end

--- Close the tab page. A window that the user has added to it, or has kept with |:only|, stays.
---@param tab crossagent.ChangesTab
function M.close(tab)
  api.nvim_del_augroup_by_name("crossagent.changes.tab")
  local was_current = api.nvim_get_current_tabpage() == tab.page or not api.nvim_tabpage_is_valid(tab.page)
  local is_live_kept = not api.nvim_win_is_valid(tab.list) and not api.nvim_win_is_valid(tab.old)
  M.release(tab)
  restore_diffopt(tab)
  if api.nvim_tabpage_is_valid(tab.page) and #api.nvim_list_tabpages() == 1 and not is_live_kept then
    vim.cmd.tabnew()
  end
  for _, win in ipairs({ tab.list, tab.old, not is_live_kept and tab.live or nil }) do
    if api.nvim_win_is_valid(win) then
      require("crossagent.findings").list_buffers[api.nvim_win_get_buf(win)] = nil
      api.nvim_win_hide(win)
    end
  end
  for buf in pairs(tab.loaded) do
    if
      api.nvim_buf_is_valid(buf)
      and #vim.fn.win_findbuf(buf) == 0
      and vim.fn.undotree(buf).seq_last == 0
    then
      api.nvim_buf_delete(buf, {})
    end
  end
  if was_current and not api.nvim_tabpage_is_valid(tab.page) and api.nvim_win_is_valid(tab.origin) then
    api.nvim_set_current_win(tab.origin)
  end
end

return M
