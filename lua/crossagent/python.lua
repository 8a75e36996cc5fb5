--- Finds the Python that has the crossagent package, or builds one in a git checkout.
local M = {}

local source = assert(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)))

--- The folder that holds lua/, with links resolved: `crossagent setup` installs the plugin as a link.
M.root = vim.fn.fnamemodify(source, ":h:h:h")

local bootstrap = M.root .. "/scripts/bootstrap"

--- Where the interpreter should be, and whether `build` can put it there.
---@return string path
---@return boolean buildable
function M.find()
  local chosen = require("crossagent.config").get().python
  if chosen then
    return vim.fs.normalize(chosen), false
  end
  local prefix = M.root:match("^(.*)/share/crossagent/nvim$")
  if prefix then
    return prefix .. "/bin/python", false
  end
  return M.root .. "/.venv/bin/python", vim.fn.executable(bootstrap) == 1
end

---@param done fun(fault: string?)
function M.build(done)
  require("crossagent.notice").tell("building its Python environment, once…")
  vim.system(
    { bootstrap, "python" },
    { cwd = M.root, text = true },
    vim.schedule_wrap(function(result)
      if result.code == 0 then
        require("crossagent.notice").tell("its Python environment is ready")
        return done()
      end
      local said = vim.trim(result.stderr):match("[^\n]+$") or ("Run %s python to see why."):format(bootstrap)
      done("Cannot build the Python environment. " .. said:gsub("^crossagent: ", ""))
    end)
  )
end

return M
