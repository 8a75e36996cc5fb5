--- Runs :PairLog, which shows the conversation as markdown.
local host = require("crossagent.host")
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

---@class crossagent.Log
---@field lines string[]
---@field worktree string

local SIDE_BY_SIDE_COLUMNS = 140
local WINBAR = "%#CrossagentTitle# Log %#CrossagentBusy# %<%{v:lua.require'crossagent'.status()}"

local buf ---@type integer?
local worktree = ""

--- Go to the `file:line` at this column of a line, or else to the first one in the line.
---@param line string
---@param column integer
---@param reviewed? table<string, string> For another branch's topic, the buffers that stand for its files.
local function jump_in(line, column, reviewed)
  local function file_of(path)
    if reviewed then
      return reviewed[path]
    end
    path = path:sub(1, 1) == "/" and path or worktree .. "/" .. path
    return vim.fn.filereadable(path) == 1 and path or nil
  end
  local best = nil
  for colon, number, after in line:gmatch("():(%d+)[-%d]*()") do
    -- A name may hold spaces and brackets, so each word boundary before the colon may be its start.
    for start = math.max(1, colon - 256), colon - 1 do
      local is_boundary = start == 1 or line:find("^[%s`*(%[\"']", start - 1)
      local path = is_boundary and file_of(line:sub(start, colon - 1))
      if path then
        if not best or (start <= column and column < after) then
          best = { path, tonumber(number) }
        end
        break
      end
    end
  end
  if not best then
    return require("crossagent.ui.notice").show("this line names no file:line of this worktree")
  end
  require("crossagent.ui.jump").to(unpack(best))
end

--- Go to the `file:line` under the cursor. The host knows whether its topic is on this branch.
local function jump()
  local line = api.nvim_get_current_line()
  local column = vim.fn.col(".")
  local topic = (M.topic_at_cursor() or {}).topic
  if not topic then
    return jump_in(line, column)
  end
  host.call("reviewed_buffers", { cwd = worktree, topic = topic, line = line }, function(reviewed)
    jump_in(line, column, reviewed)
  end)
end

--- Replace the log's text, and keep each window's view.
---@param log crossagent.Log
function M.update(log)
  if not buf then
    return
  end
  worktree = log.worktree
  vim.b[buf].crossagent_worktree = log.worktree
  local line_count = api.nvim_buf_line_count(buf)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  scratch_buffer.write(buf, log.lines)
  for win, view in pairs(views) do
    api.nvim_win_call(win, function()
      if view.lnum == line_count then -- A reader who was at the end stays at the end.
        vim.cmd("keepjumps normal! Gzb")
      else
        vim.fn.winrestview(view)
      end
    end)
  end
end

--- Return the topic that the log's cursor is in, if its window is in this tab.
---@return crossagent.WindowSubject?
function M.topic_at_cursor()
  local win = buf and vim.fn.bufwinid(buf) or -1
  local lines = win ~= -1 and api.nvim_buf_get_lines(buf, 0, api.nvim_win_get_cursor(win)[1] + 2, false) or {}
  for number = #lines, 1, -1 do
    local topic = lines[number]:match("^Topic `(.-)` · ")
    if topic then
      return { cwd = worktree, topic = topic }
    end
  end
end

---@return integer
local function create_buffer()
  local created = scratch_buffer.create("log")
  vim.keymap.set("n", "<CR>", jump, { buffer = created, desc = "Go to this file:line" })
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = created, nowait = true, desc = "Close the log" })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = created,
    callback = function()
      buf = nil
      host.subscribe({ log = false })
    end,
  })
  return created
end

---@param topic? string
---@param mods string Command modifiers, such as ":vertical" or ":tab".
---@param all_branches boolean
function M.open(topic, mods, all_branches)
  host.call("log", { topic = topic, all_branches = all_branches }, function(log)
    buf = buf or create_buffer()
    if vim.fn.win_gotoid(vim.fn.bufwinid(buf)) == 0 then
      local side = vim.o.columns >= SIDE_BY_SIDE_COLUMNS and "botright vertical" or "botright"
      vim.cmd((mods ~= "" and mods or side) .. " split")
      require("crossagent.ui.markdown").show(buf, WINBAR)
      vim.wo[0][0].conceallevel = 2
      vim.wo[0][0].concealcursor = "nc"
    end
    vim.cmd("keepjumps normal! G")
    M.update(log)
    host.subscribe({ log = { cwd = log.worktree, topic = topic, all_branches = all_branches } })
  end)
end

return M
