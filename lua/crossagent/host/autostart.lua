--- Starts the host when a store has something to show. The core keeps a file named `attention` beside the
--- store for exactly that long, so a repository with no pairing costs one stat() a tick and no process.
local attention = require("crossagent.host.attention")
local worktree = require("crossagent.worktree")

local M = {}

local TICK_MS = 200

--- Return a text that any write to these files changes, or nil if the first of them does not exist.
---@param files string[]
---@return string?
local function stamp_of(files)
  local stamp = nil
  for _, file in ipairs(files) do
    local status = vim.uv.fs_stat(file)
    if not status then
      break
    end
    stamp = ("%s %d %d.%d"):format(stamp or "", status.size, status.mtime.sec, status.mtime.nsec)
  end
  return stamp
end

--- Poll the `attention` file of each visible worktree, until one has something for that worktree.
function M.watch()
  local timer = assert(vim.uv.new_timer())
  local files_by_folder = {} ---@type table<string, string[]>
  local stamps = {} ---@type table<string, string> By folder, as they were when it was last looked at.

  local wake_if_due = vim.schedule_wrap(function(folder)
    if attention.is_due(folder) then
      timer:stop() -- From here on the host watches the store, and is restarted if it stops.
      require("crossagent.host").wake()
    end
  end)

  local is_update_scheduled = false
  local function update_folders()
    is_update_scheduled = false
    files_by_folder = {}
    for _, folder in ipairs(worktree.visible()) do
      files_by_folder[folder] = attention.files(folder)
    end
    if package.loaded["crossagent.host"] then
      require("crossagent.host").subscribe()
    end
  end

  update_folders()
  -- FocusGained and ShellCmdPost notice a `git init`.
  vim.api.nvim_create_autocmd({ "DirChanged", "BufEnter", "BufFilePost", "FocusGained", "ShellCmdPost" }, {
    group = "crossagent",
    callback = function()
      if not is_update_scheduled then
        is_update_scheduled = true
        vim.schedule(update_folders)
      end
    end,
  })
  timer:start(0, TICK_MS, function()
    for folder, files in pairs(files_by_folder) do
      local stamp = stamp_of(files)
      if stamp and stamp ~= stamps[folder] then
        stamps[folder] = stamp
        wake_if_due(folder)
      end
    end
  end)
end

return M
