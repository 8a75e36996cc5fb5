--- Starts the host when a store has something to show. The core keeps a file named `attention` beside the
--- store for exactly that long, so a repository with no pairing costs one stat() a tick and no process.
local worktree = require("crossagent.worktree")

local M = {}

local TICK_MS = 200

function M.watch()
  local timer, flags = assert(vim.uv.new_timer()), {}

  local wake = vim.schedule_wrap(function()
    timer:stop() -- from here on the host watches the store, and is restarted if it stops
    require("crossagent.host").wake()
  end)

  local is_due = false
  local function aim()
    is_due = false
    flags = vim.tbl_map(function(folder)
      return worktree.store(folder) .. "/attention"
    end, worktree.in_sight())
    if package.loaded["crossagent.host"] then
      require("crossagent.host").follow()
    end
  end

  aim()
  -- FocusGained and ShellCmdPost notice a `git init`.
  vim.api.nvim_create_autocmd({ "DirChanged", "BufEnter", "BufFilePost", "FocusGained", "ShellCmdPost" }, {
    group = "crossagent",
    callback = function()
      if not is_due then
        is_due = true
        vim.schedule(aim)
      end
    end,
  })
  timer:start(0, TICK_MS, function()
    for _, flag in ipairs(flags) do
      if vim.uv.fs_stat(flag) then
        return wake()
      end
    end
  end)
end

return M
