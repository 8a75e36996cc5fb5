--- Determines which worktree a buffer belongs to, from git's files. No process is started.
local api = vim.api

local M = {}

-- A folder with one of these and no .git is a checkout of its own, as in crossagent/changes/workspace.py.
local OTHER_SYSTEMS = { ".jj", ".hg", ".sl" }

--- Return the start of a file, or an empty string if it cannot be read.
---@param path string
---@return string
local function read(path)
  local file = io.open(path)
  if not file then
    return ""
  end
  local content = file:read(65536)
  file:close()
  return vim.trim(content or "")
end

---@param path string
---@return boolean
local function exists(path)
  return vim.uv.fs_stat(path) ~= nil
end

--- Return a path that may be relative to a folder as an absolute one, with links resolved if it exists.
---@param folder string
---@param path string
---@return string
local function resolve(folder, path)
  path = path:sub(1, 1) == "/" and path or folder .. "/" .. path
  return vim.uv.fs_realpath(path) or path
end

---@param path string
---@return string parent It is empty for a folder in the root.
local function parent_of(path)
  return path:match("^(.*)/") or ""
end

---@param path string
---@param folder string
---@return boolean
local function is_inside(path, folder)
  return vim.startswith(path .. "/", folder .. "/")
end

--- Return the git directory of the worktree whose top is this very folder.
---@param folder string
---@return string?
local function git_dir_at(folder)
  local git_dir = resolve(folder, read(folder .. "/.git"):match("^gitdir:%s*(.+)") or ".git")
  return exists(git_dir .. "/HEAD") and git_dir or nil
end

--- Return the top of the checkout that holds a folder, and its git directory if it is git's.
---@param folder string
---@return string? top
---@return string? git_dir
local function checkout_above(folder)
  while folder ~= "" do
    local git_dir = git_dir_at(folder)
    local is_other_system = vim.iter(OTHER_SYSTEMS):any(function(marker)
      return exists(folder .. "/" .. marker)
    end)
    if git_dir or is_other_system then
      return folder, git_dir
    end
    folder = parent_of(folder)
  end
end

--- Return the git directory that a path leads into, such as `/repo/.git/worktrees/fix` for a file in there.
---@param path string
---@return string?
local function git_dir_above(path)
  while path ~= "" do
    if exists(path .. "/HEAD") and (exists(path .. "/commondir") or exists(path .. "/objects")) then
      return resolve("", path)
    elseif exists(path .. "/.git") then
      return nil
    end
    path = parent_of(path)
  end
end

--- Return the worktree that a git directory belongs to.
---@param git_dir string
---@return string?
local function worktree_of_git_dir(git_dir)
  local candidates = {
    parent_of(read(git_dir .. "/gitdir")), -- A linked worktree is named here.
    read(git_dir .. "/config"):match("\n%s*worktree%s*=%s*([^\n]+)") or "", -- A submodule is named here.
    parent_of(git_dir),
  }
  -- Nothing leads back from `git init --separate-git-dir`, so the open files' checkouts are tried too.
  for _, buf in ipairs(api.nvim_list_bufs()) do
    table.insert(candidates, api.nvim_buf_get_name(buf):match("^(/.*)/") or "")
  end
  for _, candidate in ipairs(candidates) do
    local top, its_git_dir = checkout_above(candidate ~= "" and resolve(git_dir, candidate) or "")
    if its_git_dir == git_dir then
      return top
    end
  end
end

--- Return the absolute path in a buffer's name: its file, or what follows `scheme://` for a plugin's buffer.
---@param buf integer
---@return string?
local function path_of(buf)
  local name = api.nvim_buf_get_name(buf)
  local buftype = vim.bo[buf].buftype
  if buftype == "" and name:sub(1, 1) == "/" then
    return resolve("", name)
  end
  local in_url = buftype ~= "terminal" and name:match("^[%w+.-]+://(/.*)")
  return in_url and vim.uri_decode(in_url) or nil
end

--- Return the folder that answers for a buffer, if the buffer itself shows which.
---@param buf integer
---@return string?
local function own_folder(buf)
  local path = path_of(buf)
  local git_dir = path and git_dir_above(path)
  if git_dir then
    return worktree_of_git_dir(git_dir)
  end
  local top = path and checkout_above(path)
  if top then
    -- The current folder may be one that the checkout ignores. Only the host can determine that.
    local cwd = vim.fn.getcwd()
    return is_inside(path, cwd) and checkout_above(cwd) == top and cwd or top
  end
  git_dir = vim.b[buf].git_dir -- Fugitive sets this for the output of a git command.
  return type(git_dir) == "string" and git_dir ~= "" and worktree_of_git_dir(resolve("", git_dir)) or nil
end

--- Return the buffers that the current window is compared with in diff mode, or floats over.
---@return integer[]
function M.related_buffers()
  local current = api.nvim_get_current_win()
  local under_float = api.nvim_win_get_config(current).win
  local related = vim.tbl_filter(function(win)
    return win ~= current and (win == under_float or (vim.wo[current].diff and vim.wo[win].diff))
  end, api.nvim_tabpage_list_wins(0))
  return vim.tbl_map(api.nvim_win_get_buf, related)
end

--- Return the git directory of a folder's worktree, and the one that all worktrees share.
---@param folder string
---@return string? git_dir
---@return string? common_dir
function M.git_dirs(folder)
  local _, git_dir = checkout_above(folder)
  return git_dir, git_dir and resolve(git_dir, read(git_dir .. "/commondir"))
end

--- Return the folder of the store that serves a folder.
---@param folder string
---@return string
function M.store(folder)
  local _, common_dir = M.git_dirs(folder)
  return (common_dir or vim.uv.os_homedir() .. "/.local/state") .. "/crossagent"
end

--- Return the worktree of the file that a buffer stands for, or a folder in it; else the current folder.
---@param buf? integer The default is the current buffer, which may also take the worktree of a related one.
---@return string
function M.of(buf)
  local buffers = buf and { buf } or { api.nvim_get_current_buf(), unpack(M.related_buffers()) }
  for _, candidate in ipairs(buffers) do
    local folder = vim.b[candidate].crossagent_worktree or own_folder(candidate)
    if folder then
      return folder
    end
  end
  return vim.fn.getcwd()
end

--- Return the current buffer's worktree, then those of the other windows, and the current folder.
---@return string[]
function M.visible()
  local folders = { M.of() }
  local others = vim.tbl_map(M.of, vim.fn.tabpagebuflist())
  table.insert(others, vim.fn.getcwd())
  for _, folder in ipairs(vim.fn.sort(others)) do
    if not vim.list_contains(folders, folder) then
      table.insert(folders, folder)
    end
  end
  return folders
end

return M
