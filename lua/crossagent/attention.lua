--- Starts the host when the store has something to show. The core keeps a file named `attention` beside the
--- store for exactly that long, so a repository with no pairing costs one stat() a tick and no process.
local M = {}

local TICK_MS = 200

---@param path string
---@return string?
local function first_line(path)
  local file = io.open(path)
  local line = file and file:read("*l")
  if file then
    file:close()
  end
  return line and vim.trim(line)
end

---@param folder string
---@param path string
---@return string
local function from(folder, path)
  return path:sub(1, 1) == "/" and path or folder .. "/" .. path
end

--- The store's folder, found as crossagent/context/workspace.py finds it.
---@param folder string
---@return string
function M.store(folder)
  while folder ~= "" do
    local git = folder .. "/.git"
    local link = (first_line(git) or ""):match("^gitdir:%s*(.+)")
    git = link and from(folder, link) or git
    if vim.uv.fs_stat(git .. "/HEAD") then
      return from(git, first_line(git .. "/commondir") or git) .. "/crossagent"
    end
    folder = folder:match("^(.*)/") or ""
  end
  return vim.uv.os_homedir() .. "/.local/state/crossagent"
end

function M.watch()
  local timer, flag = assert(vim.uv.new_timer()), ""

  local wake = vim.schedule_wrap(function()
    timer:stop() -- from here on the host watches the store, and is restarted if it stops
    require("crossagent.host").wake()
  end)

  local function aim()
    flag = M.store(vim.fn.getcwd()) .. "/attention"
    if package.loaded["crossagent.host"] then
      require("crossagent.host").follow()
    end
  end

  aim()
  -- FocusGained and ShellCmdPost notice a `git init`.
  vim.api.nvim_create_autocmd(
    { "DirChanged", "FocusGained", "ShellCmdPost" },
    { group = "crossagent", callback = aim }
  )
  timer:start(0, TICK_MS, function()
    if vim.uv.fs_stat(flag) then
      wake()
    end
  end)
end

return M
