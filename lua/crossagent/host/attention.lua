--- Determines whether a store has something to show in a worktree, from the file `attention` that
--- crossagent/store/attention.py keeps, and from git's files. In doubt it has.
local worktree = require("crossagent.worktree")

local M = {}

local TAIL_BYTES = 1024 * 1024

--- Return the end of a file, or an empty string if it cannot be read.
---@param path string
---@return string
local function read_tail(path)
  local file = io.open(path)
  if not file then
    return ""
  end
  file:seek("set", math.max((file:seek("end") or 0) - TAIL_BYTES, 0))
  local content = file:read("*a")
  file:close()
  return content or ""
end

--- Return the names under which the store may know the work of the branch that is checked out.
---@param branch string
---@param git_dir string
---@param common_dir string
---@param since number The store has followed each `git switch -c` up to this time.
---@return string[] names An empty one stands for a detached HEAD.
local function names_of_work(branch, git_dir, common_dir, since)
  local names = { branch }
  for former in
    read_tail(common_dir .. "/logs/refs/heads/" .. branch):gmatch("\tBranch: renamed refs/heads/(%S+)")
  do
    table.insert(names, former)
  end
  for entry in vim.gsplit(read_tail(git_dir .. "/logs/HEAD"), "\n", { plain = true }) do
    local old, new, time, left = entry:match("^(%x+) (%x+) .*> (%d+) [-+]%d+\tcheckout: moving from (%S+)")
    if old and old == new and tonumber(time) >= math.floor(since) then
      table.insert(names, left == old and "" or left)
    end
  end
  return names
end

--- Return the files on which `is_due` depends, `attention` first.
---@param folder string
---@return string[]
function M.files(folder)
  local git_dir = worktree.git_dirs(folder)
  return { worktree.store(folder) .. "/attention", git_dir and git_dir .. "/HEAD" }
end

--- Return whether the host should be started for a folder.
---@param folder string
---@return boolean
function M.is_due(folder)
  local file = M.files(folder)[1]
  if not vim.uv.fs_stat(file) then
    return false
  end
  local is_json, attention = pcall(vim.json.decode, read_tail(file))
  local git_dir, common_dir = worktree.git_dirs(folder)
  local branch = git_dir and read_tail(git_dir .. "/HEAD"):match("^ref: refs/heads/(%S+)")
  if not is_json or type(attention) ~= "table" or not branch or branch == ".invalid" then
    return true -- HEAD is detached, as in a rebase, or is in a reftable, which only git can read.
  end
  local checkout = git_dir == common_dir and "." or git_dir:sub(#common_dir + 2)
  local since = attention.reflogs_read_at[checkout] or 0
  return vim.iter(names_of_work(branch, git_dir, common_dir, since)):any(function(name)
    return vim.list_contains(attention.branches, name)
  end)
end

return M
